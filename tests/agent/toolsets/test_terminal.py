import os
import socket
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from crewboard.domain.errors import Forbidden
from crewboard.processes import sandbox
from crewboard.processes.sandbox import back_ends, landlock
from tests.support import needs
from tests.support.cli import until
from tests.support.git import git
from tests.support.model import call, steps
from tests.support.mounts import own_mounts


@pytest.fixture
def box(tmp_path, home):
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")
    for folder in (home / "work", tmp_path / "temporary"):
        folder.mkdir(parents=True)
    return sandbox.Sandbox(home / "work", tmp_path / "temporary", {"PATH": os.environ["PATH"]}, home)


def run(box, command, seconds=20, **options):
    return sandbox.run(box, command, seconds=seconds, **options)


def test_an_agent_commits_in_its_worktree_and_reaches_nothing_else(box, board, model, kanban, home, repo):
    key = "sk-not-a-real-key-0123456789"
    board.config_set("CODER_API_KEY", key)
    options = ("--toolsets", "terminal", "--base-url", model.url, "--model", "m", "--api-key-env", "CODER_API_KEY")
    kanban("profiles", "create", "coder", *options)
    other = board.claim(board.create("theirs", tenant="b").id)
    Path(other.workspace_path, "theirs.txt").write_text("tenant b")
    parent = board.claim(board.create("parent", tenant="a").id)
    Path(parent.workspace_path, "notes.txt").write_text(f"notes {key}")
    board.complete(parent.id)
    card = board.create("card", assignee="coder", tenant="a", parents=[parent.id], workspace=f"worktree:{repo}")
    commands = [
        "echo kept > $TMPDIR/x; echo new > new.txt; git add .; git commit -qm 'By the agent'; git log --format=%s",
        f"cat $TMPDIR/x {parent.workspace_path}/notes.txt; touch {parent.workspace_path}/x",
        f"cat {other.workspace_path}/theirs.txt {home}/.env '{repo}/.git/config' 2>/dev/null; env | grep -c sk-not",
        f"touch '{repo}/.git/objects/x'",
    ]
    model.script = steps(*(call("terminal", command=one) for one in commands), call("kanban_complete", summary="ok"))
    kanban("dispatch")
    committed, parents, hidden, objects = (request.results[-1] for request in model.requests[1:])
    assert committed == "By the agent\nStart\n[Exit 0]"
    assert parents.startswith("kept\nnotes ") and parents.endswith("[Exit 1]") and key not in parents
    assert hidden == "0\n[Exit 1]" and objects.endswith("[Exit 1]")
    assert git(repo, "log", "--format=%s", card.branch_name) == "By the agent\nStart"


def test_homes_stay_hidden_inside_a_readable_folder_and_on_the_path(box, tmp_path, home, monkeypatch):
    (user := tmp_path / "ada").mkdir()
    monkeypatch.setenv("HOME", str(user))
    for file in (user / "diary", home / ".env", tmp_path / "open"):
        file.write_text(file.name)
    (tmp_path / "link").symlink_to(user)
    wide = replace(box, readable=[tmp_path, tmp_path / "link"], environment={"PATH": f"{user}:{home}:/:{os.defpath}"})
    assert run(wide, f"cd {tmp_path}; cat open ada/diary link/diary home/.env 2>/dev/null") == (1, "open")


def test_a_command_reaches_no_other_process_or_socket(box, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind("s")
        unix.listen()
        connect = f"echo > /dev/tcp/127.0.0.1/{tcp.getsockname()[1]}"
        assert run(box, connect).code == 1
        online = replace(box, network=True)
        assert run(online, connect).code == 0
        dial = f"import os, socket; os.chdir('{tmp_path}'); socket.socket(socket.AF_UNIX).connect('s')"
        assert "Error: [Errno" in run(online, f'{sys.executable} -c "{dial}"').output
    assert run(box, f"kill -0 {os.getpid()} || test -e /proc/{os.getpid()}").code == 1


@pytest.mark.parametrize("confined", [True, False])
def test_time_and_output_are_bounded_and_nothing_is_left_running(box, confined):
    box, nap = replace(box, confined=confined), f"600.{os.getpid()}"
    code, output = run(box, "echo first; yes", seconds=0.5, limit=100)
    assert code is None and output.startswith("first\ny") and len(output) < 150
    assert run(box, "seq 200000; exit 3", limit=100).output.endswith("199999\n200000\n")
    assert run(box, f"sleep {nap} & echo 好; exit 3") == (3, "好\n")
    until(lambda: not any(nap in (one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"])))


def test_with_no_sandbox_it_refuses_and_names_the_setting(box, monkeypatch):
    back_ends.in_use.cache_clear()
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    monkeypatch.setattr(landlock, "trouble", lambda: "Landlock is not available")
    with pytest.raises(Forbidden, match="terminal_unconfined"):
        run(box, "touch ran")
    assert not (box.workspace / "ran").exists()


def test_the_git_folder_of_a_dir_workspace_is_read_only(box, agent, home, repo):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["terminal"]\n')
    command = "touch made; touch .git/made || mv .git moved || git log --format=%s"
    (result,) = agent.results(call("terminal", command=command), agent.card(workspace=f"dir:{repo}"))
    assert result.endswith("Start\n[Exit 0]") and (repo / "made").exists()


def test_nothing_that_a_command_writes_is_kept_in_memory(box, tmp_path, home):
    wide = replace(box, readable=[tmp_path])
    places = f"/tmp /dev/shm /dev / {home}"
    devices = run(wide, f"for place in {places}; do touch $place/x 2>/dev/null && stat -c %d $place/x; done").output
    assert devices.split() == [str(tmp_path.stat().st_dev)] * 2
    assert run(wide, "test -e /tmp/x || test -e /dev/shm/x").code == 1
    assert not list(tmp_path.glob("*/x"))


@pytest.fixture(params=["bubblewrap", "landlock"])
def opt(request, monkeypatch):
    """An /opt of the test's own."""
    with own_mounts() as mount:
        mount("/opt", "size=1m,mode=755")
        if request.param == "landlock":
            monkeypatch.setattr(back_ends, "in_use", lambda: landlock)
        yield Path("/opt")


def test_under_root_a_command_reads_of_the_system_only_what_anyone_can(box, opt):
    (opt / "closed/work").mkdir(parents=True)
    modes = {"open": 0o644, "key": 0o600, "group": 0o640, "closed/inner": 0o644, "closed/work/own": 0o600}
    modes["named"] = 0o600
    for name, mode in modes.items():
        (opt / name).write_text(f"{name}\n")
        (opt / name).chmod(mode)
    (opt / "closed").chmod(0o700)
    inside = replace(box, workspace=opt / "closed/work", readable=[opt / "named"])
    output = run(inside, f"touch made; cd /opt; cat {' '.join(modes)} 2>/dev/null").output
    assert output.split() == ["open", "closed/work/own", "named"]
    assert (opt / "closed/work/made").owner() == "root"


def test_bubblewrap_hides_the_kernels_private_tables(box):
    readable = "for file in /etc/shadow /proc/vmallocinfo; do head -c 0 $file 2>/dev/null && echo $file; done"
    assert run(box, readable).output == ""


def test_under_root_a_file_that_becomes_private_between_commands_is_hidden(box, opt):
    (opt / "old").write_text("old\n")
    assert run(box, "cat /opt/*").output == "old\n"
    (opt / "new").write_text("new\n")
    for name in ("old", "new"):
        (opt / name).chmod(0o600)
    assert run(box, "cat /opt/* 2>/dev/null").output == ""


def test_a_command_cannot_change_the_kernels_settings(box):
    assert run(box, "test -w /proc/sys/vm/swappiness").code == 1
