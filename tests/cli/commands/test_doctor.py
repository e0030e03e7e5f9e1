import json

from crewboard import Board
from crewboard.board import notices
from crewboard.cli.doctor import examine
from crewboard.domain.chat import Address
from tests.support.model import error, say


def problems(**options):
    with Board() as session:
        found = examine(session, **{"probe": False, **options}).findings
    return [str(one) for one in found if one.level == "problem"]


def test_a_model_is_asked_only_with_probe(board, model, kanban):
    board.profiles_create("writer")
    board.profiles_create("editor")
    assert kanban.json("doctor")["ok"] is True
    assert not model.requests
    model.script = lambda _: say("ready")
    assert not problems(probe=True)
    assert len(model.requests) == 1
    model.script = lambda _: error(401, "bad key")
    assert ["bad key" in one for one in problems(probe=True)] == [True, True]


def test_broken_settings_and_a_damaged_database_are_both_reported(kanban, home):
    kanban("boards", "create", "other")
    file = home / "boards/other/kanban.db"
    damaged = file.read_bytes()[:-4096] + b"\xff" * 4096
    file.write_bytes(damaged)
    (home / "config.toml").write_text("max_worker = 3\n")
    done = kanban.run("doctor", "--json")
    found = {one["subject"]: one for one in json.loads(done.stdout)["findings"]}
    assert done.returncode == 1
    assert 'Did you mean "max_workers"' in found["settings"]["message"]
    assert "kanban restore" in found["database other"]["message"]
    assert found["database default"]["level"] == "ok"
    assert file.read_bytes() == damaged


def test_each_problem_comes_with_its_fix(board, home, tmp_path):
    board.profiles_create("writer", model="deepseek:deepseek-flash")
    ready, parent = board.create("a", assignee="writer"), board.create("b")
    child = board.create("c", parents=[parent.id])
    board.cancel(parent.id)
    board.config_set("TELEGRAM_BOT_TOKEN", "123456:abcdefghijklmnop")
    board.config_set("files_url", str(tmp_path / "unmounted"))
    assert "kanban gateway start" in problems()[0]
    board.pause()
    with Board() as session, session.write() as tx:
        notices.say(tx, Address("telegram", "7"), "hello")
        notices.postpone(tx, notices.undelivered(tx)[0], 60, "no route")
    said = "\n".join(problems())
    for words in (
        "kanban config set DEEPSEEK_API_KEY",
        "kanban config set TELEGRAM_ALLOWED_USERS",
        "make or mount it",
        "kanban resume",
        "1 notice to telegram:7 waiting: no route",
        f"kanban why {ready.id}",
        f"{child.id}: waiting for a parent that was cancelled",
    ):
        assert words in said


def test_a_search_engine_and_mcp_servers_that_cannot_work_are_problems(board, home):
    board.profiles_create("writer", model="ollama:small")
    with (home / "profiles/writer/profile.toml").open("a") as file:
        file.write('[mcp.fine]\ncommand = "sh"\nargs = ["${KANBAN_TASK}"]\n')
        file.write('[mcp.docs]\ncommand = "./absent"\nenv = { KEY = "${DOCS_TOKEN}" }\n')
    (home / "config.toml").write_text('search_engine = "gogle"\n')
    program, variable, engine = problems()
    assert '"./absent"' in program
    assert "kanban config set DOCS_TOKEN" in variable
    assert '"gogle"' in engine


def test_a_change_of_database_under_a_gateway_and_its_boards_is_named(kanban, postgres_url, monkeypatch):
    monkeypatch.delenv("KANBAN_DATABASE_URL")
    kanban("boards", "create", "old")
    kanban.gateway()
    kanban("config", "set", "KANBAN_DATABASE_URL", postgres_url)
    said = kanban.run("doctor").stdout
    assert "problem  gateway: It is not working the database" in said
    assert (said.count("is hidden"), 'The SQLite board "old"' in said) == (1, True)
    kanban.close()
