"""Files that come with the work: who gets them, and what is left when a call is refused or a file removed."""

import os
import sys
import unicodedata
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.board import tasks
from crewboard.domain.errors import CrewboardError, Forbidden, Invalid, NotFound
from crewboard.services import shared_files, task_sources
from tests.support import needs
from tests.support.kernel import on_sqlite
from tests.support.model import call, steps

ODD = "报价 #1 (终稿) 100%?.csv"
FLOW = "steps:\n  one: {title: One, assignee: writer}\n  two: {title: Two, assignee: writer, needs: one}\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, text="brief"):
        path = tmp_path / "desk" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    return save


def working(board, card):
    return Board(home=board.home, run_id=board.claim(card.id).current_run_id)


def delegated(board, card, **options):
    """The subtask that this card's worker creates."""
    with working(board, card) as worker:
        subtask = worker.create("A part", assignee="writer", **options)
        worker.complete(summary="Planned.")
    return subtask


def reaches(board, card, file):
    """Whether the card is told of the file. It must be able to read exactly when it is."""
    with board.read() as tx:
        folders = task_sources.readable(board, tx, tasks.get(tx, card.id))
    is_named = file.path in board.context(card.id)
    assert any(map(Path(file.path).is_relative_to, folders)) == is_named
    return is_named


def stored(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file() and path.name != ".identity")


@on_sqlite
def test_no_worker_starts_without_the_files(board, kanban, saved):
    board.profiles_create("counter", command='kanban attachments "$KANBAN_TASK"')
    kanban.gateway()
    flags = ("--attach", saved(ODD), "--attach", saved("a,b.txt"))
    kanban("create", "Count", "--assignee", "counter", *flags)
    [card] = board.wait(board.list()[0].id, timeout=60)
    assert ODD in card.result
    assert "a,b.txt" in card.result
    kinds = [event.kind for event in board.events()]
    assert kinds.count("attached") == 2
    assert "attached" not in kinds[kinds.index("claimed") :]


@on_sqlite
def test_goal_and_workflow_take_files(board, model, kanban, saved):
    kanban("run", "Summarise it", "--attach", saved("goal.txt"), "--detach")
    kanban("run", "-f", saved("flow.yaml", FLOW), "--attach", saved("flow.txt"), "--detach")
    cards = {card.title: card for card in board.list()}
    assert "goal.txt (attachment, 5 bytes)" in board.context(cards["Summarise it"].id)
    assert "flow.txt (attachment, 5 bytes)" in board.context(cards["Two"].id)


@on_sqlite
def test_refused_or_repeated_create_leaves_no_file(board, saved):
    good = saved("brief.txt")
    board.create("First", idempotency_key="once")
    board.config_set("file_bytes", "10")
    for options in (
        {"attach": [good], "parents": ["t_00000000"]},
        {"attach": [good, good + ".missing"]},
        {"attach": [good, saved("large.txt", "x" * 11)]},
        {"attach": [good, saved("other/brief.txt")]},
        {"attach": [saved(f"{number}.txt") for number in range(101)]},
    ):
        with pytest.raises(CrewboardError):
            board.create("Refused", **options)
    with pytest.raises(Invalid, match="not UTF-8"):
        board.create("Refused", attach=[os.fsdecode("报价.csv".encode("gbk"))])
    with pytest.raises(NotFound, match="nobody"):
        board.workflow(FLOW.replace("writer", "nobody"), attach=[good])
    board.workflow(FLOW, attach=[good], dry_run=True)
    assert board.create("Again", idempotency_key="once", attach=[good]).title == "First"
    assert len(board.list()) == 1
    assert not list(board.file_store.glob("*"))


def test_file_replaces_its_namesake_and_removal_takes_both(board, kanban, saved):
    card = board.create("A card", attach=saved(unicodedata.normalize("NFD", "café.txt"), "old"))
    said = kanban("attach", card.id, saved("café.txt", "new"), saved("two\nlines.txt"))
    assert said.count("Attached") == 2
    current = {file.name: Path(file.path).read_text() for file in board.attachments(card.id)}
    assert current == {"café.txt": "new", "two_lines.txt": "brief"}
    assert [Path(file.path).read_text() for file in board.history(card.id).files] == ["old"]

    with pytest.raises(NotFound, match="café"):
        board.attach_rm(card.id, "cafe.txt")
    board.attach_rm(card.id, "café.txt")
    assert board.history(card.id).files == []
    assert stored(board.file_store) == ["two_lines.txt"]


@on_sqlite
def test_removal_spares_an_earlier_artifact_of_the_same_name(board, saved):
    card = board.create("A card", attach=[saved("plan.md")])
    board.complete(card.id, artifacts=[saved("plan.md", "first")])
    board.retry(card.id)
    with working(board, card) as worker:
        Path(worker.show(card.id).task.workspace_path, "plan.md").write_text("second")
        worker.complete(artifacts=["plan.md"])
    board.attach_rm(card.id, "plan.md")
    assert sorted(path.read_text() for path in board.file_store.rglob("plan.md")) == ["first", "second"]


def test_goals_files_reach_every_level_and_its_reviewers(board, saved):
    (board.home.profiles / "reviewer").mkdir()
    goal = board.create("Goal", assignee="writer", tenant="acme", attach=[saved(ODD)])
    [file] = board.attachments(goal.id)
    deep = delegated(board, delegated(board, goal), reviewer="reviewer")
    assert reaches(board, deep, file)
    with working(board, deep) as worker:
        with pytest.raises(Forbidden, match="own card"):
            worker.create("Smuggled", assignee="writer", attach=[saved("private.txt")])
        worker.complete(summary="Done.")
    [review] = board.list(assignee="reviewer")
    assert reaches(board, review, file)
    assert not reaches(board, board.create("Another goal", tenant="acme"), file)


@on_sqlite
def test_terminal_and_file_tools_read_the_goals_file_and_no_other_goals(board, model, kanban, saved):
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")
    board.profiles_edit("writer", toolsets="kanban,files,terminal", model="scripted")
    goal = board.create("Goal", assignee="writer", attach=[saved(ODD, "ours")])
    other = board.create("Other", attach=[saved(ODD, "theirs")])
    ours, theirs = (board.attachments(card.id)[0].path for card in (goal, other))
    delegated(board, delegated(board, goal))
    reads = call("terminal", command=f"cat '{ours}' '{theirs}' 2>/dev/null") + call("read_file", path=ours)
    model.script = steps(reads + call("read_file", path=theirs), call("kanban_complete", summary="Read."))
    kanban("dispatch")
    in_terminal, read, refused = model.requests[-1].results
    assert in_terminal == "ours\n[Exit 1]"
    assert "ours" in read
    assert "out of reach" in refused


@on_sqlite
def test_files_never_reach_a_step_of_another_tenant(board, saved):
    text = FLOW.replace("title: One", "title: One, tenant: acme")
    with pytest.raises(Invalid, match="one tenant"):
        board.workflow(text, attach=[saved("brief.txt")])
    made = board.workflow(text)
    file = board.attach(made.id, saved("brief.txt"))
    assert not reaches(board, board.show(made.steps["one"][0]).task, file)
    assert reaches(board, board.show(made.steps["two"][0]).task, file)


def following(board, earlier, tenant):
    card = board.create("Shorter", assignee="writer", tenant=tenant)
    with board.write() as tx:
        tasks.update(tx, card, follows=earlier.id)
    return card


def test_follow_ups_read_the_earlier_work_within_its_tenant(board, saved):
    goal = board.create("Goal", assignee="writer", tenant="acme", attach=[saved("brief.txt")])
    writing = delegated(board, goal)
    board.complete(writing.id, artifacts=[saved("report.md")])
    earlier = board.attachments(goal.id)
    first = following(board, goal, "acme")
    second = following(board, first, "acme")
    for card in (first, second, delegated(board, second)):
        assert [reaches(board, card, file) for file in earlier] == [True, True]
    assert not any(reaches(board, following(board, goal, "beta"), file) for file in earlier)

    board.purge([goal.id], yes=True)
    assert "report.md" not in board.context(first.id)
    assert stored(board.file_store) == []


@on_sqlite
def test_backup_keeps_attachments_and_their_history(board, saved, tmp_path):
    card = board.create("A card", attach=[saved(ODD, "old")])
    board.attach(card.id, saved(ODD, "new"))
    board.backup(str(tmp_path / "all.tar.gz"))
    with Board(home=tmp_path / "other") as other:
        other.restore(str(tmp_path / "all.tar.gz"))
    with Board(home=tmp_path / "other") as other:
        found = other.history(card.id).files + other.attachments(card.id)
    assert [(file.name, Path(file.path).read_text()) for file in found] == [(ODD, "old"), (ODD, "new")]


def test_another_host_fetches_the_goals_files_and_drops_a_removed_one(postgres_url, saved, tmp_path, monkeypatch):
    store = tmp_path / "store"
    store.mkdir()
    monkeypatch.setenv("KANBAN_FILES_URL", str(store))
    with Board(home=tmp_path / "one") as one, Board(home=tmp_path / "two") as two:
        (one.home.profiles / "writer").mkdir(parents=True)
        with pytest.raises(NotFound):
            one.create("Refused", parents=["t_00000000"], attach=[saved("refused.txt")])
        earlier = one.create("Earlier", attach=[saved("earlier.txt")])
        goal = following(one, earlier, None)
        one.attach(goal.id, saved(ODD))
        deep = delegated(one, delegated(one, goal))

        shared_files.fetch_handoff(two, deep)
        assert stored(two.file_store) == stored(store / "default/files") == ["earlier.txt", ODD]

        one.attach_rm(goal.id, ODD)
        two.gc()
        assert stored(two.file_store) == stored(store / "default/files") == ["earlier.txt"]


def test_a_goal_lists_what_its_last_subtasks_handed_in(board, saved):
    goal = board.create("Goal", assignee="writer", attach=[saved("brief.txt")])
    writing = delegated(board, goal)
    board.complete(writing.id, artifacts=[saved("report.md", "The report")])
    for listed in (board.attachments(goal.id), board.show(goal.id).files):
        assert [(file.name, file.task_id) for file in listed] == [("brief.txt", goal.id), ("report.md", writing.id)]
        assert Path(listed[1].path).read_text() == "The report"
    assert [file.name for file in board.attachments(writing.id)] == ["report.md"]
