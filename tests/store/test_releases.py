"""What each release stored must open whole, as a home and as a backup."""

import json
import tarfile

import apsw
import pytest

from crewboard import Board
from tests.store.release import RELEASES, assert_kept, contents
from tests.support.model import ScriptedModel, call

each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("schema-*")), ids=lambda path: path.name)


def schema(board):
    with board.read() as tx:
        return sorted(tx.column("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"))


@each_release
def test_home_opens_whole_and_its_agent_carries_on(release, home, tmp_path, kanban):
    with tarfile.open(release / "home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    with Board() as board, Board(home=tmp_path / "new") as new:
        assert_kept(json.loads((release / "contents.json").read_text()), contents(board))
        assert schema(board) == schema(new), "A released migration has changed. Add a new one instead."

        (blocked,) = board.list(status="blocked")
        with ScriptedModel(lambda request: call("kanban_complete", summary="casual", artifacts=["草稿.md"])) as model:
            board.profiles_edit("writer", base_url=model.url)
            board.answer(blocked.id, "Casual")
            kanban("dispatch")
        assert [request.turns for request in model.requests] == [2]
        assert board.attachments(blocked.id)[0].size == len("第一稿\n".encode())


@each_release
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_backup_restores_whole(release, database, request):
    if database == "postgres":
        request.getfixturevalue("postgres_url")
    with Board() as board:
        board.restore(str(release / "backup.tar.gz"))
    with Board() as board:
        assert_kept(json.loads((release / "contents.json").read_text()), contents(board))


def test_chat_turn_of_schema_1_keeps_its_body_for_people_and_its_own_agent(home):
    with tarfile.open(RELEASES / "schema-1/home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    stored = apsw.Connection(str(home / "boards/default/kanban.db"))
    sql = "UPDATE tasks SET chat = 'telegram:1', body = 'Earlier: the merger' WHERE status = 'blocked' RETURNING id"
    [(turn,)] = stored.execute(sql).fetchall()
    stored.close()

    with Board() as board:
        assert board.show(turn).task.body == ""
        assert [revision.text for revision in board.history(turn).revisions] == ["Earlier: the merger"]
        assert "Earlier: the merger" in board.context(turn)


def test_comments_of_schema_1_are_called_neither_seen_nor_unseen(home):
    with tarfile.open(RELEASES / "schema-1/home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    with Board() as board:
        commented = [task for task in board.list(archived=True) if board.show(task.id).comments]
        assert {one.delivery for task in commented for one in board.show(task.id).comments} == {None}


def test_cards_of_schema_1_get_their_kinds_and_its_schedule_fires(home):
    with tarfile.open(RELEASES / "schema-1/home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    stored = apsw.Connection(str(home / "boards/default/kanban.db"))
    idea, specifier, root, step = [task_id for (task_id,) in stored.execute("SELECT id FROM tasks")]
    stored.execute("UPDATE tasks SET part_of = ?1, root_id = ?1 WHERE id = ?2", (root, step))
    record = "INSERT INTO events (task_id, kind, created_at, payload) VALUES (?, ?, 0, ?)"
    stored.execute(record, (specifier, "specifies", json.dumps({"card": idea})))
    stored.execute(record, (idea, "decomposing", "{}"))
    stored.close()

    with Board() as board:
        found = {task.id: (task.kind, task.specifies) for task in board.list(archived=True)}
        assert found == {
            idea: ("decomposition", None),
            specifier: ("specification", idea),
            root: ("workflow", None),
            step: ("work", None),
        }
        fired = board.show(board.cron_run("morning-note").last_task_id).task
        assert (fired.title, fired.assignee) == ("Morning note", "writer")


def test_schedule_of_schema_1_is_handed_what_it_reported_before_the_upgrade(home):
    with tarfile.open(RELEASES / "schema-1/home.tar.gz") as archive:
        archive.extractall(home, filter="data")
    stored = apsw.Connection(str(home / "boards/default/kanban.db"))
    stored.execute("""UPDATE tasks SET created_by = 'schedule morning-note', result = 'Rates rose.', tenant = NULL,
                      created_at = (SELECT created_at FROM schedules) WHERE ending = 'succeeded' """)
    stored.close()

    with Board() as board:
        assert "Rates rose." in board.context(board.cron_run("morning-note").last_task_id)
