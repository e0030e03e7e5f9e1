import json

import pytest

from crewboard.domain.errors import Invalid
from crewboard.settings import secrets
from crewboard.settings.home import Home

SECRET = "hunter2-Hunter"


@pytest.fixture
def imported(board, tmp_path):
    def run(document, name=".mcp.json"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes((document if isinstance(document, str) else json.dumps({"mcpServers": document})).encode())
        return str(board.profiles_import_mcp("writer", str(file)))

    return run


def test_vs_code_file_with_comments_and_inputs(imported, board, tmp_path):
    report = imported(
        """\ufeff{ // ours\r
        "inputs": [{"id": "wiki-key", "password": true}, {"id": "zone", "default": "eu"},],
        "servers": { /* two, "quoted" */
          "wiki": {"type": "sse", "url": "http://wiki.test/${input:zone}//x,]", "headers": {"K": "${input:wiki-key}"}},
          "files": {"command": "npx", "args": ["${workspaceFolder}", 8], "env": {"A": "${env:HOME}"}, "envFile": "e"},
        }}""",
        ".vscode/mcp.json",
    )
    assert board.profiles_show("writer").mcp == {
        "wiki": {"type": "sse", "url": "http://wiki.test/${MCP_ZONE:-eu}//x,]", "headers": {"K": "${MCP_WIKI_KEY}"}},
        "files": {"command": "npx", "args": [str(tmp_path), "8"], "env": {"A": "${HOME}"}},
    }
    assert "kanban config set MCP_WIKI_KEY" in report and "MCP_ZONE" not in report and "over: envFile" in report


def test_each_entry_is_added_or_named_with_its_reason(imported, board, home, tmp_path):
    (settings := home / "profiles/writer/profile.toml").write_text('[mcp.mine]\ncommand = "a" # kept\n')
    entries = {
        "gemini": {"httpUrl": "http://a.test", "headers": {"Authorization": "Bearer $PIN"}, "excludeTools": ["rm"]},
        "My Server": {"command": "node ./server.js", "env": {"MODE": "fast"}},
        "off": {"type": "streamable-http", "url": "http://a.test", "disabled": True},
        "socket": {"type": "ws", "url": "ws://a.test"},
        "mine": {"command": "b", "env": {"TOKEN": SECRET}},
    }
    report = imported(entries)
    mine, gemini, renamed = board.profiles_show("writer").servers
    assert (
        mine.command == "a" and "# kept" in settings.read_text() and SECRET not in secrets.stored(Home(home)).values()
    )
    assert (gemini.headers, gemini.without_tools) == ({"Authorization": "Bearer ${PIN}"}, ["rm"])
    assert (renamed.name, renamed.args, renamed.cwd) == ("My-Server", ["./server.js"], str(tmp_path))
    for said in ('socket was left out. The type "ws"', "mine was left out", "off: it is disabled", '"My Server"'):
        assert said in report
    before = settings.read_text()
    assert "gemini: the profile has it already" in imported(entries) and settings.read_text() == before


def test_secrets_go_to_the_env_file_wherever_they_are_written(imported, board, home):
    board.config_set("MCP_A_API_KEY", "another-value")
    bare = "a1b2c3d4e5f6a7b8c9d0e1f2"
    args = ["--token", SECRET, f"--api-key={SECRET}", f"postgres://me:{SECRET}@db/x", f"Authorization: Bearer {SECRET}"]
    args += ["-y", "@modelcontextprotocol/server-filesystem@2025.8.21", bare]
    env = {"API_KEY": f"{SECRET} '\\#", "H": json.dumps({"apiKey": SECRET}), "PORT": "80"}
    remote = {"url": f"http://a.test/{bare}/mcp?key={SECRET}&v=1", "headers": {"Authorization": f"Bearer {SECRET}"}}
    local = {"command": "npx", "args": args, "env": env}
    report = imported({"a": local, "b": remote, "c": {"command": "c", "env": {"TOKEN": f"${{PIN:-{SECRET}}}"}}})

    written = (home / "profiles/writer/profile.toml").read_text()
    assert SECRET not in written + report and bare not in written and "MCP_A_API_KEY_2" in report
    assert "Bearer ${MCP_B_AUTHORIZATION}" in written and "server-filesystem@2025.8.21" in written and '"80"' in written
    stored = secrets.stored(Home(home))
    a, b, c = (server.filled(lambda name, _: stored[name]) for server in board.profiles_show("writer").servers)
    assert (a.args, a.env, b.url, b.headers, c.env) == (args, env, remote["url"], remote["headers"], {"TOKEN": SECRET})
    assert stored["MCP_A_API_KEY"] == "another-value"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('// one\n{"mcpServers": {\n oops}}', "line 3"),
        ("[]", "lists no servers"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "given twice"),
        ('{"a": {"command": "x", "args": "-v"}}', "must be a list"),
        ('{"a": {"command": "${command:pick}"}}', "Only its editor knows"),
    ],
)
def test_file_that_gives_no_server_is_refused_with_the_cause(imported, text, cause):
    with pytest.raises(Invalid, match=cause):
        imported(text)
