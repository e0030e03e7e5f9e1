"""Processes that last between an agent's calls."""

import os
import socket
import sys

import psutil
import pytest

from crewboard.processes.sandbox import back_ends, landlock
from tests.support import needs
from tests.support.cli import until
from tests.support.model import call

DONE = call("kanban_complete", summary="ok")


@pytest.fixture(autouse=True)
def coder(agent, home):
    needs.program("bwrap", "bubblewrap")
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["code", "terminal"]\n')


def start(name, command, until="", wait=60):
    return call("background", name=name, command=command, until=until, wait=wait)


def results(agent, *calls):
    agent.run(*calls, DONE)
    return [request.results[-1] for request in agent.model.requests[1:]]


def test_later_commands_reach_a_server_and_still_not_the_host(agent):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = hosts_port = ours.getsockname()[1]
        if back_ends.in_use() is landlock:  # its ports are the machine's, so that one is taken
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
        get = f"exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET /page HTTP/1.0\\r\\n\\r\\n' >&3 && tail -1 <&3"
        started, _, got, logged, stopped, refused, host = results(
            agent,
            start("web", f"{sys.executable} -u -m http.server -b 127.0.0.1 {port}", until="Serving"),
            call("write_file", path="page", content="hello"),
            call("terminal", command=get),
            call("background", name="web", until="GET", wait=60),
            call("background", name="web", stop=True),
            call("terminal", command=f"while echo > /dev/tcp/127.0.0.1/{port}; do sleep 0.1; done", timeout=30),
            call("terminal", command=f"echo > /dev/tcp/127.0.0.1/{hosts_port}"),
        )
    assert started.startswith("Serving") and started.endswith("[Running]")
    assert got == "hello\n[Exit 0]"
    assert "GET /page" in logged and "Serving" not in logged
    assert stopped == "[Stopped]" and "refused" in refused and refused.endswith("[Exit 0]")
    assert "refused" in host and "[Exit 1]" in host


def test_it_ends_with_the_run_and_the_next_run_is_told(agent):
    nap = f"601.{os.getpid()}"
    begin = start("nap", f"setsid sleep {nap} & echo up; wait", until="up")
    card = agent.run(begin, call("kanban_block", reason="Go on?")).task.id
    assert agent.model.requests[-1].results == ["up\n[Running]"]
    until(lambda: not any(nap in (one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"])))
    agent.board.answer(card, "yes")
    agent.run(DONE, card=card)
    assert "background process ended" in agent.model.requests[-1].text


def test_output_is_bounded_and_a_secret_written_in_halves_is_masked(agent):
    halves = "echo up; printf abcdefgh12; until [ -e go ]; do sleep 0.05; done; echo 34567890; exit 3"
    _, first, _, second, flood = results(
        agent,
        call("write_file", path=".env", content="API_KEY=abcdefgh1234567890\n"),
        start("a", halves, until="up"),
        call("write_file", path="go", content=""),
        call("background", name="a", wait=60),
        start("b", "seq 200000"),
    )
    assert (first, second) == ("up\n[Running]", "[secret]\n[Exit 3]")
    assert flood.startswith("[Earlier output") and flood.endswith("200000\n[Exit 0]") and len(flood) < 8100


def test_mistakes_are_named(agent):
    naps = [start(name, "sleep 600", wait=0) for name in "aabcde"]
    told = results(agent, call("background", name="web"), start("nul", "a\0"), *naps)
    assert "no process" in told[0] and "NUL" in told[1] and "still running" in told[3] and "limit is 4" in told[-1]


def test_a_profile_that_does_not_code_is_not_offered_it(agent, home):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["files", "terminal"]\n')
    assert "There is no tool" in results(agent, start("a", "true"))[0]
