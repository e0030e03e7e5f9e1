import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crewboard import Board, CrewboardError
from crewboard.services import shared_files
from tests.support.kernel import board, on_sqlite  # noqa: F401

# ruff: noqa: F811
COLUMNS = {
    "tasks": "id title body assignee status priority created_by created_at started_at completed_at workspace_kind "
    "workspace_path result idempotency_key last_failure_error goal_mode goal_max_turns",
    "task_links": "parent_id child_id",
    "task_runs": "id task_id profile started_at ended_at outcome summary metadata error worker_pid",
    "task_comments": "task_id author body created_at",
    "task_events": "task_id run_id kind payload created_at",
    "task_attachments": "task_id filename stored_path uploaded_by created_at",
}


def t(number):
    return f"t_{number:08x}"


class Hermes:
    """A board in Hermes's shape. Every row is in the WAL alone, as after a crash."""

    def __init__(self, scratch):
        self.file = scratch
        self.database = sqlite3.connect(scratch, isolation_level=None)
        self.database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF")
        for table, columns in COLUMNS.items():
            self.database.execute(f"CREATE TABLE {table} ({columns.replace(' ', ', ')})")

    def add(self, table, **row):
        self.database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})", [*row.values()]
        )

    def card(self, task_id, status, *parents, **more):
        usual = {"title": f"卡 {status}", "assignee": "scout", "created_at": 100, "workspace_kind": "scratch"}
        self.add("tasks", id=task_id, status=status, **usual | more)
        for parent in parents:
            self.add("task_links", parent_id=parent, child_id=task_id)

    def event(self, task_id, kind, run_id=None, **payload):
        self.add("task_events", task_id=task_id, run_id=run_id, kind=kind, payload=json.dumps(payload), created_at=120)

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with closing(self.database):
            for ending in ("", "-wal"):
                shutil.copyfile(f"{self.file}{ending}", folder / f"kanban.db{ending}")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture
def old(tmp_path):
    return tmp_path / "旧 hermes"


@pytest.fixture
def source(tmp_path):
    return Hermes(tmp_path / "draft.db")


def test_every_status_keeps_its_meaning(board, old, source, tmp_path):
    source.card(t(1), "archived", completed_at=120)
    source.card(t(2), "archived")
    source.card(t(3), "archived", completed_at=110)
    source.event(t(3), "completed")
    source.event(t(3), "status", status="ready")
    for number in (1, 2, 3):
        source.card(t(10 + number), "ready", t(number))
    for number, status in enumerate(["running", "blocked", "blocked", "scheduled", "review", "triage", "done"], 20):
        source.card(t(number), status, last_failure_error="it broke")
    source.add("task_runs", id=1, task_id=t(20), profile="scout", started_at=110, worker_pid=4242)
    source.event(t(21), "blocked", reason="横版？")
    source.event(t(22), "gave_up")
    source.card(t(30), "ready", workspace_kind="dir", workspace_path=str(tmp_path))
    source.card(t(31), "ready", workspace_kind="dir", workspace_path=str(tmp_path / "project"))
    write(tmp_path, {"tree/.git": "gitdir: elsewhere"})
    source.card(t(32), "ready", workspace_kind="worktree", workspace_path=str(tmp_path / "tree"))
    source.save(old)

    (report,) = board.import_hermes(str(old)).boards

    got = {int(task.id[2:], 16): task for task in board.list(archived=True)}
    assert [got[n].ending for n in (1, 2, 3, 26)] == ["succeeded", "cancelled", "cancelled", "succeeded"]
    assert [got[n].status for n in (11, 12, 13)] == ["ready", "todo", "todo"]
    assert " ".join(got[n].status for n in range(20, 27)) == "ready blocked blocked blocked review triage done"
    assert [(got[n].block_kind, got[n].block_reason) for n in (21, 22, 23)] == [
        ("question", "横版？"),
        ("gave_up", "it broke"),
        ("hold", "It was scheduled in Hermes."),
    ]
    assert [(run.outcome, run.worker_pid) for run in board.runs(t(20))] == [("reclaimed", None)]
    assert (got[30].status, got[30].workspace_kind) == ("blocked", "scratch")  # it holds our own keys
    assert [Path(got[n].workspace_path).name for n in (31, 32)] == ["project", "tree"]
    assert (report.no_profile, got[20].assignee) == (["scout"], "scout")
    assert "paused" in got[11].waiting
    board.approve(t(24))
    assert board.show(t(24)).task.ending == "succeeded"


def test_a_home_arrives_whole_once_and_is_left_untouched(board, old, source, home, tmp_path):
    ours = board.create("ours", idempotency_key="daily")
    source.card(ours.id, "done", body="nul\0here", idempotency_key="daily")
    source.card(t(2), "todo", ours.id, t(99))
    run = {"profile": "scout", "started_at": 110, "ended_at": 130, "outcome": "completed", "summary": "found"}
    source.add("task_runs", id=7, task_id=ours.id, metadata='{"要点": 3}', **run)
    source.event(ours.id, "completed", 7)
    for author in ("scout", "ada"):
        source.add("task_comments", task_id=ours.id, author=author, body="seen", created_at=120)
    for name in ("报告.txt", "lost.txt"):
        source.add("task_attachments", task_id=ours.id, filename=name, stored_path=f"/moved/{name}", created_at=120)
    source.save(old)
    (second := Hermes(tmp_path / "second.db")).card(t(2), "ready")
    second.save(old / "kanban/boards/site")
    write(
        old,
        {
            f"kanban/attachments/{ours.id}/报告.txt": "report",
            f"kanban/workspaces/{ours.id}/deep/notes.md": "notes",
            f"kanban/logs/{ours.id}.log": "logged",
            "kanban/boards/site/board.json": '{"name": "The site"}',
            "profiles/scout/config.yaml": "model: {provider: deepseek, default: flash, api_key: sk-stays-behind}",
            "profiles/scout/SOUL.md": "Look around.",
            "profiles/scout/skills/maps/read/SKILL.md": "---\nname: read\ndescription: Maps\n---\nNorth is up.",
            "profiles/scout/memories/MEMORY.md": "one\n§\n二",
            "profiles/writer/SOUL.md": "Theirs.",
            "profiles/writer/memories/MEMORY.md": "theirs",
        },
    )
    (tmp_path / "share").mkdir()
    board.config_set("files_url", str(tmp_path / "share"))
    before = contents(old)

    report = board.import_hermes(str(old))

    moved = report.boards[0].renamed[ours.id]
    shown, (run,) = board.show(moved), board.runs(moved)
    assert board.show(ours.id).task.title == "ours"
    assert (shown.task.result, shown.children, run.metadata) == ("found", [t(2)], {"要点": 3})
    assert [comment.run_id for comment in shown.comments] == [run.id, None]
    assert (shown.events[0].kind, shown.events[0].run_id, shown.events[0].created_at) == ("completed", run.id, 120)
    assert board.show(t(2)).task.status == "ready"
    assert [Path(file.path).read_text() for file in board.attachments(moved)] == ["report"]
    assert len([*(tmp_path / "share").rglob("报告.txt")]) == 1
    with Board(home=tmp_path / "other host") as other:
        if other.in_fleet:
            other.config_set("files_url", str(tmp_path / "share"))
            shared_files.fetch(other, shown.task)
            assert (other.home.workspaces("default") / moved / "deep/notes.md").read_text() == "notes"
            assert "".join(other.log(moved)) == "logged"
    assert Path(shown.task.workspace_path, "deep/notes.md").read_text() == "notes"
    assert "".join(board.log(moved)) == "logged"
    assert [(one.slug, one.name, bool(one.paused)) for one in board.boards_list()][1] == ("site", "The site", True)
    scout = board.profiles_show("scout")
    assert (scout.model, scout.soul()) == ("deepseek:flash", "Look around.")
    assert "skills" in scout.loaded_toolsets
    assert board.profiles_show("writer").soul() == ""
    with Board("site") as site:
        assert [note.text for note in site.memory_list()] == ["one", "二"]
    for listed in ("lost.txt", t(99), '"daily"', "keys were not copied", "writer: yours stays"):
        assert listed in str(report)
    assert not any(data and b"sk-stays" in data for _, data in contents(home / "profiles").values())

    board.resume()
    board.memory_rm(board.memory_list()[0].id)
    board.edit(t(2), title="mine now")
    events = board.events()
    again = board.import_hermes(str(old))
    assert not again.profiles
    assert not any(number for one in again.boards for number in one.added.values())
    assert (board.events(), board.stats().paused, len(board.memory_list())) == (events, None, 1)
    assert contents(old) == before

    assert "has changed" not in str(again)
    with closing(sqlite3.connect(old / "kanban.db")) as later, later:
        later.execute("INSERT INTO task_events VALUES (?, NULL, 'completed', NULL, 9e9)", [t(2)])
    assert f"{t(2)}: it has changed in Hermes" in str(board.import_hermes(str(old)))


@on_sqlite
def test_a_cards_model_gets_its_assignees_provider_or_is_dropped(board, old, source):
    providers = ("openrouter", "anthropic", "deepseek")
    source.database.execute("ALTER TABLE tasks ADD model_override")
    for number, name in enumerate([*providers, "absent"]):
        source.card(t(number), "ready", assignee=name, model_override="anthropic/claude-sonnet-4")
    source.save(old)
    write(old, {f"profiles/{name}/config.yaml": f"model: {{provider: {name}, default: usual}}" for name in providers})
    (old / "profiles/anthropic/.env").write_bytes("# 密钥\nKEY=1".encode("gbk"))
    report = board.import_hermes(str(old))
    models = [board.show(t(number)).task.model for number in range(4)]
    assert models == ["openrouter:anthropic/claude-sonnet-4", "anthropic:claude-sonnet-4", None, None]
    assert f'{t(2)}: its model "anthropic/claude-sonnet-4" has no match' in str(report)


@on_sqlite
def test_a_damaged_board_fails_the_command_but_not_the_other_boards(board, old, source, kanban, home):
    with pytest.raises(CrewboardError, match="not a Hermes home"):
        board.import_hermes(str(old))
    with pytest.raises(CrewboardError, match="own home"):
        board.import_hermes(str(home))
    source.card(t(1), "ready")
    source.save(old)
    write(old, {"kanban/boards/broken/kanban.db": ""})
    assert '"broken" was not imported' in kanban.refused("import", "hermes", env={"HERMES_HOME": str(old)})
    assert [task.id for task in board.list()] == [t(1)]
    assert [one.slug for one in board.boards_list()] == ["default"]


def test_a_card_keeps_its_goal_loop(board, old, source):
    source.card(t(1), "ready", goal_mode=1, goal_max_turns=7)
    source.card(t(2), "ready", goal_mode=1)
    source.card(t(3), "ready", goal_mode=0, goal_max_turns=7)
    source.save(old)
    board.import_hermes(str(old))
    loops = {task.id: (task.reviewer, task.goal_max_turns) for task in board.list()}
    assert loops == {t(1): ("reviewer", 7), t(2): ("reviewer", 20), t(3): (None, None)}
    assert (board.home.profiles / "reviewer").is_dir()
