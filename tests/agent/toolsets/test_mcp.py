import socket
import subprocess
import sys

import psutil
import pytest
import tomlkit

from crewboard.domain.errors import Invalid
from tests.support.model import call, steps
from tests.support.tool_schemas import refusing_odd_tools

SHOP = ["-P", f"{__file__.rpartition('/agent/')[0]}/support/mcp_server.py"]
DONE = call("kanban_complete", summary="ok")


def configure(home, shop, **settings):
    (home / "profiles/writer/profile.toml").write_text(tomlkit.dumps({**settings, "mcp": {"shop": shop}}))


def test_stdio_server_gets_its_own_key_and_never_the_models(kanban, board, model, home):
    board.profiles_create("writer")
    board.config_set("api_key_env", "HOUSE_LLM")
    configure(home, {"command": sys.executable, "args": SHOP, "env": {"SHOP": "${SHOP_PIN}"}}, env=["HOUSE_LLM"])
    kanban.gateway(env={"HOUSE_LLM": "sk-model-key-1", "SHOP_PIN": "shop-secret-2"})

    def script(request):
        price = next(name for name in request.tools if name.startswith("mcp_shop_price_of"))
        asks = call(price, job="tea") + call(price, job="gold") + call("mcp_shop_inspect")
        return steps(asks, DONE)(request)

    model.script = script
    kanban("wait", card := board.create("buy", assignee="writer").id)
    tea, gold, inspected = model.requests[1].results
    pid, own_key, backwards = inspected.split(" ", 2)
    assert tea == "3 元" and "We do not sell gold." in gold
    assert own_key == "[secret]" and "shop-secret-2" not in kanban("log", card)
    assert "shop-secret-2" in backwards[::-1] and "sk-model-key-1" not in backwards[::-1]
    assert not psutil.pid_exists(int(pid))


def test_server_that_hangs_or_dies_does_not_end_the_run(agent, home):
    configure(home, {"command": sys.executable, "args": SHOP, "call_seconds": 0.5, "tools": ["hang", "die"]})
    hung, died, again = agent.results(call("mcp_shop_hang") + call("mcp_shop_die") + call("mcp_shop_die"))
    assert "no answer in 0.5 s" in hung and "Connection closed" in died and "failed" in again
    assert [name for name in agent.model.requests[0].tools if "mcp" in name] == ["mcp_shop_hang", "mcp_shop_die"]
    assert agent.board.list(status="done")


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, *SHOP, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as shop:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            shop.kill()


@pytest.mark.parametrize(("path", "kind"), [("mcp", "http"), ("sse", "sse"), ("sse", "")])
def test_remote_server_gets_its_headers(agent, board, home, address, path, kind):
    board.config_set("SHOP_TOKEN", "shop-secret-2")
    headers = {"Authorization": "${SHOP_SCHEME:-Bearer} ${SHOP_TOKEN:-none}"}
    configure(home, {"url": f"{address}/{path}", "type": kind, "headers": headers})
    assert agent.results(call("mcp_shop_caller")) == ["Bearer shop-secret-2"[::-1]]


@pytest.mark.parametrize(
    ("path", "kind", "cause"),
    [
        ("locked", "", "HTTP 401 Unauthorized over Streamable HTTP. Give it a valid key"),
        ("locked", "sse", "HTTP 401 Unauthorized over SSE"),
        ("absent", "", "HTTP 404 Not Found over Streamable HTTP; HTTP 404 Not Found over SSE"),
    ],
)
def test_refusal_names_its_status_and_transport(agent, home, address, path, kind, cause):
    configure(home, {"url": f"{address}/{path}", "type": kind})
    assert cause in agent.run(DONE).runs[-1].error


def test_strict_provider_takes_a_servers_tools_and_the_server_takes_the_arguments(kanban, board, model, home, address):
    board.profiles_create("writer")
    configure(home, {"url": f"{address}/mcp", "without_tools": ["die"]})
    model.script = refusing_odd_tools(steps(call("mcp_shop_weigh", parcel='{"grams": null}'), DONE))
    kanban.gateway()
    kanban("wait", board.create("post", assignee="writer").id)
    assert model.requests[1].results == ["Parcel(grams=5, inside=[])"]
    assert "mcp_shop_die" not in model.requests[0].tools


@pytest.mark.parametrize(
    ("shop", "cause"),
    [
        ({"command": "/no/such/program"}, 'did not start: the program "/no/such/program" was not found'),
        ({"command": "sh", "args": ["-c", "echo bad key ${SHOP_TOKEN} >&2"]}, "It printed:\nbad key [secret]"),
        ({"command": "sh", "args": ["-c", "cat >/dev/null"], "start_seconds": 0.2}, "no answer in 0.2 s"),
        ({"command": "true", "env": {"A": "${UNSET_PIN}"}}, "kanban config set UNSET_PIN"),
        ({"command": "true", "env": {"A": "${KEY}"}}, "holds the model's key"),
    ],
)
def test_server_that_cannot_start_fails_the_run_with_the_cause(agent, board, home, shop, cause):
    agent.key = "sk-model-key-1"
    board.config_set("SHOP_TOKEN", "shop-secret-2")
    configure(home, shop)
    error = agent.run(DONE).runs[-1].error
    assert 'MCP server "shop"' in error and cause in error and not agent.model.requests


@pytest.mark.parametrize(
    "shop", ["npx", {}, {"command": "a", "url": "b"}, {"comand": "a"}, {"command": "a", "env": {"PORT": 1}}]
)
def test_faulty_table_is_refused_with_the_profile(agent, home, shop):
    configure(home, shop)
    with pytest.raises(Invalid, match=r"\[mcp.shop\]"):
        agent.card()


def test_null_reaches_a_tool_that_takes_it(agent, home):
    configure(home, {"command": sys.executable, "args": SHOP})
    assert agent.results(call("mcp_shop_order", due=None, count=None)) == ["None 1"]


def test_tools_whose_schemas_have_no_type_can_be_called(agent, home):
    configure(home, {"command": sys.executable, "args": [*SHOP, "by-hand"]})
    assert agent.results(call("mcp_shop_find", id=7, url=None) + call("mcp_shop_bare")) == ["{'id': 7}", "{}"]
