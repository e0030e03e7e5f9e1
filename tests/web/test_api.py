import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from crewboard.calls import remote
from tests.support.cli import until


def feed(dashboard, query="", **headers):
    url = f"ws://127.0.0.1:{dashboard.port}/ws?{query}"
    return connect(url, additional_headers=headers or {"Authorization": f"Bearer {dashboard.token}"}, proxy=None)


def test_verbs_are_routes_with_the_command_lines_results_and_errors(dashboard, board, kanban):
    http = dashboard.http
    paths = http.get("/openapi.json").json()["paths"]
    assert {"/api/" + name.replace(" ", "/") for name in remote.offered()} <= set(paths)

    board.profiles_create("echo", command="echo finished")
    card = http.post("/api/create", json={"title": "调研", "assignee": "echo"}).json()["id"]
    assert http.post("/api/wait", json={"task_ids": [card]}).json()[0]["result"] == "finished"
    assert http.get("/api/show", params={"task_id": card}).json() == kanban.json("show", card)
    assert http.get("/api/log", params={"task_id": card}).json() == "finished\n"
    assert http.get("/runs/1/log").text == "finished\n"
    assert http.post("/api/pause").json()["paused"]

    for arguments, status in (({"task_ids": [card]}, 409), ({"task_ids": ["t_000000000"]}, 404)):
        refused = http.post("/api/unblock", json=arguments)
        assert refused.status_code == status
        assert refused.json() == json.loads(kanban.refused("unblock", *arguments["task_ids"], "--json"))
    for arguments, code in (
        ({"titel": "x"}, "usage"),
        ({"title": "x" * 501}, "too_large"),
        ({"title": " "}, "invalid"),
        ({"title": "x", "workspace": "dir:notes"}, "invalid"),
        ({"title": "x", "workspace": "worktree"}, "invalid"),
    ):
        assert http.post("/api/create", json=arguments).json()["error"]["code"] == code
    assert http.post("/api/create", json={"title": "x", "body": "x" * 15_000_000}).status_code == 413
    assert http.get("/api/list", params={"board": "nope"}).status_code == 404

    made = {card, *(board.create(f"card {n}").id for n in range(4))}
    page, listed = http.get("/api/list", params={"limit": 2}), []
    while listed.extend(page.json()) or "next" in page.links:
        page = http.get(page.links["next"]["url"])
    assert sorted(one["id"] for one in listed) == sorted(made)


def test_nothing_gets_in_without_the_token_or_from_another_site(dashboard, board):
    card = {"title": "intruder"}
    with httpx2.Client(base_url=dashboard.url, trust_env=False) as browser:
        assert browser.get("/healthz").json() == {"ok": True}
        for path in ("/", "/api/list", "/openapi.json", "/static/style.css", "/?token=wrong"):
            assert browser.get(path).status_code == 401
        assert browser.post("/api/create", json=card, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert browser.post(f"/api/create?token={dashboard.token}", json=card).status_code == 401

        signed_in = browser.get(dashboard.link)
        assert signed_in.headers["location"] == "/?board=default"
        assert "httponly" in signed_in.headers["set-cookie"].lower()
        assert dashboard.token not in signed_in.headers["set-cookie"]
        assert "default-src 'self'" in browser.get("/api/list").headers["content-security-policy"]
        for foreign in ({"Origin": "http://evil.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
            assert browser.post("/api/create", json=card, headers=foreign).status_code == 403
    assert dashboard.http.post("/api/create", json=card, headers={"Host": "evil.test"}).status_code == 403
    for headers in ({"X-None": ""}, {"Authorization": f"Bearer {dashboard.token}", "Origin": "http://evil.test"}):
        with pytest.raises(InvalidStatus):
            feed(dashboard, **headers)
    assert board.list() == []

    board.config_set("dashboard_hosts", "board.test")
    board.config_set("KANBAN_DASHBOARD_TOKEN", "a-token-of-my-own")
    assert dashboard.http.get("/api/list").status_code == 401
    mine = {"Host": "board.test", "Authorization": "Bearer a-token-of-my-own"}
    assert dashboard.http.get("/api/list", headers=mine).status_code == 200


def test_feed_misses_nothing_across_a_restart_and_leaves_nothing_behind(dashboard, board, home):
    with feed(dashboard) as socket:
        assert json.loads(socket.recv(10))["events"] == []
        board.create("first")
        last = until(lambda: (news := json.loads(socket.recv(10)))["events"] and news["last"])
    dashboard.stop()
    board.create("while it was down")
    dashboard.start()
    with feed(dashboard, f"after={last}") as socket:
        assert [event["payload"]["title"] for event in json.loads(socket.recv(10))["events"]] == ["while it was down"]
    until(lambda: len(list(home.glob("live/*.wake"))) == 1, "only the dispatcher to be listening")


def test_feed_closes_when_the_token_is_changed_or_deleted(dashboard, board):
    file = board.home.dashboard_token
    for revoke in (lambda: file.write_text("another-token"), file.unlink):
        with feed(dashboard, Authorization=f"Bearer {file.read_text().strip()}") as socket:
            socket.recv(10)
            revoke()
            board.create("not for them")
            with pytest.raises(ConnectionClosed, match="1008"):
                while True:
                    assert json.loads(socket.recv(10))["events"] == []


def test_a_token_that_is_being_written_is_not_replaced(dashboard, board):
    def status(token):
        return dashboard.http.get("/api/list", headers={"Authorization": f"Bearer {token}"}).status_code

    old = board.home.dashboard_token.read_text().strip()
    with board.home.dashboard_token.open("w") as file:
        assert status(old) == 401
        file.write("another-token")
    assert status("another-token") == 200


def test_relative_path_is_refused_and_not_read_from_the_servers_folder(dashboard, board, tmp_path):
    card = board.create("a card").id
    for route, arguments in {
        "backup": {"file": "crew.tar.gz"},
        "restore": {"file": "crew.tar.gz"},
        "boards/export": {"board_slug": "default", "file": "crew.tar.gz"},
        "boards/import": {"file": "crew.tar.gz"},
        "import/hermes": {"home": "tests"},
        "attach": {"task_id": card, "path": "README.md"},
        "complete": {"task_ids": [card], "artifacts": ["README.md"]},
        "create": {"title": "another", "workspace": "dir:docs"},
    }.items():
        reply = dashboard.http.post(f"/api/{route}", json=arguments)
        assert (reply.status_code, "Give the full path" in reply.text) == (400, True), route
    assert dashboard.http.post("/api/backup", json={"file": str(tmp_path / "crew.tar.gz")}).is_success
    assert (tmp_path / "crew.tar.gz").exists()


def test_schemathesis_finds_no_server_error(dashboard, board, tmp_path):
    """Left out: routes whose fuzzed arguments would name this machine's files, programs or other hosts."""
    left_out = [
        "config/set",
        "attach",
        "profiles/(create|edit)",
        "wait",
        "backup",
        "restore",
        "boards/(ex|im)port",
        "import/hermes",
    ]
    dashboard.http.post("/api/pause")
    card = board.create("a real card").id
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\ntask_id = "{card}"\n')
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{dashboard.url}/openapi.json"),
            *("-H", f"Authorization: Bearer {dashboard.token}", "--checks", "not_a_server_error"),
            *("--exclude-path-regex", f"^/api/({'|'.join(left_out)})$"),
            *("--phases", "fuzzing", "--seed", "1", "--max-examples", os.environ.get("FUZZ_EXAMPLES", "5")),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]


@pytest.mark.parametrize(
    ("name", "text"), [("config.toml", 'max_workers = "hunter2"'), ("config.toml", "hunter2"), (".env", "hunter2")]
)
def test_mistake_in_the_settings_is_shown_only_after_sign_in(dashboard, home, name, text):
    (home / name).write_text(text)

    with httpx2.Client(base_url=dashboard.url, trust_env=False) as stranger:
        replies = [stranger.get(path) for path in ("/", "/api/list", "/healthz")]
        replies.append(stranger.get("/", headers={"Host": "elsewhere.example"}))

    assert [reply.status_code for reply in replies] == [401, 401, 503, 403]
    assert not [reply.text for reply in replies if "hunter2" in reply.text or str(home) in reply.text]
    assert str(home / name) in dashboard.http.get("/api/list").text


def test_health_check_of_a_damaged_board_names_no_path(dashboard, board, home):
    board.close()
    (home / "boards/default/kanban.db").unlink()

    reply = httpx2.get(f"{dashboard.url}/healthz", trust_env=False)

    assert reply.status_code == 503
    assert str(home) not in reply.text
