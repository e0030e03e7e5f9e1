"""What each release stored must open whole, as a home and as a backup, and its work must carry on."""

import json
from pathlib import Path

import apsw
import pytest

from crewboard import Board
from tests.store.release import (
    HOME,
    RELEASES,
    REPOSITORY,
    assert_kept,
    assert_same_migrations,
    contents,
    empty_place,
    unpack,
)
from tests.support.git import git
from tests.support.model import ScriptedModel, call

ALL = sorted(RELEASES.glob("schema-*"))
WITH_A_WORKTREE = [release for release in ALL if (release / "repository.tar.gz").exists()]


@pytest.fixture
def upgraded(release, way, request, monkeypatch):
    """The release's board: in its home where that stood, or restored into a new one."""
    assert_same_migrations(release)
    if way == "backup into postgres":
        request.getfixturevalue("postgres_url")
    with empty_place():
        if release in WITH_A_WORKTREE:
            unpack(release / "repository.tar.gz", REPOSITORY)
        if way == "home":
            unpack(release / "home.tar.gz", HOME)
            monkeypatch.setenv("KANBAN_HOME", str(HOME))
        else:
            with Board() as board:
                board.restore(str(release / "backup.tar.gz"))
        with Board() as board:
            yield board


@pytest.mark.parametrize("way", ["home", "backup", "backup into postgres"])
@pytest.mark.parametrize("release", ALL, ids=lambda path: path.name)
def test_it_opens_whole(release, upgraded):
    assert_kept(json.loads((release / "contents.json").read_text()), contents(upgraded))


@pytest.mark.parametrize("way", ["home", "backup into postgres"])
@pytest.mark.parametrize("release", WITH_A_WORKTREE, ids=lambda path: path.name)
def test_its_agent_resumes_and_its_worktree_is_approved(upgraded, kanban):
    board = upgraded
    (blocked,), (in_review,) = board.list(status="blocked"), board.list(status="review")
    board.resume()

    assert "+TOTAL = 3" in kanban("diff", in_review.id)
    assert board.approve(in_review.id).status == "done"
    assert git(REPOSITORY, "show", "cart:cart.py") == "TOTAL = 3"

    with ScriptedModel(lambda request: call("kanban_complete", summary="casual", artifacts=["草稿.md"])) as model:
        board.profiles_edit("writer", base_url=model.url)
        board.answer(blocked.id, "Casual, please")
        kanban("dispatch")
    (request,) = model.requests
    earlier = [made["function"]["name"] for message in request.messages for made in message.get("tool_calls", ())]
    assert earlier == ["write_file", "memory_add", "kanban_block"]
    assert "Casual, please" in request.text
    assert len(board.memory_list(profile="writer", tenant="acme")) == 1
    assert board.show(blocked.id).task.status == "done"
    assert Path(board.attachments(blocked.id)[0].path).read_text() == "第一稿\n"


def test_chat_turn_of_schema_1_keeps_its_body_for_people_and_its_own_agent(home):
    unpack(RELEASES / "schema-1/home.tar.gz", home)
    stored = apsw.Connection(str(home / "boards/default/kanban.db"))
    sql = "UPDATE tasks SET chat = 'telegram:1', body = 'Earlier: the merger' WHERE status = 'blocked' RETURNING id"
    [(turn,)] = stored.execute(sql).fetchall()
    stored.close()

    with Board() as board:
        assert board.show(turn).task.body == ""
        assert [revision.text for revision in board.history(turn).revisions] == ["Earlier: the merger"]
        assert "Earlier: the merger" in board.context(turn)


def test_comments_of_schema_1_are_called_neither_seen_nor_unseen(home):
    unpack(RELEASES / "schema-1/home.tar.gz", home)
    with Board() as board:
        commented = [task for task in board.list(archived=True) if board.show(task.id).comments]
        assert {one.delivery for task in commented for one in board.show(task.id).comments} == {None}


def test_cards_of_schema_1_get_their_kinds_and_its_schedule_fires(home):
    unpack(RELEASES / "schema-1/home.tar.gz", home)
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
    unpack(RELEASES / "schema-1/home.tar.gz", home)
    stored = apsw.Connection(str(home / "boards/default/kanban.db"))
    stored.execute("""UPDATE tasks SET created_by = 'schedule morning-note', result = 'Rates rose.', tenant = NULL,
                      created_at = (SELECT created_at FROM schedules) WHERE ending = 'succeeded' """)
    stored.close()

    with Board() as board:
        assert "Rates rose." in board.context(board.cron_run("morning-note").last_task_id)
