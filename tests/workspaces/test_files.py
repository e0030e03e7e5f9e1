from pathlib import Path

import pytest

from crewboard.domain.errors import Forbidden, Invalid, NotFound, TooLarge
from tests.support.kernel import card, latest, on_sqlite, statuses


def write(board, task, name="notes.md", text="notes"):
    path = Path(latest(board, task).workspace_path) / name
    path.write_text(text)
    return path


def test_gc_spares_a_persons_folder_and_every_artifact(board, start, tmp_path):
    own, scratch = card(board, workspace=f"dir:{tmp_path / '我的 files'}"), card(board)
    workers = [start(own), start(scratch)]
    kept, collected = write(board, own), write(board, scratch, "报告.md")
    (collected.parent / "link").symlink_to(kept.parent)
    workers[0].complete()
    workers[1].complete(artifacts=["报告.md"])
    assert board.gc().workspaces == []
    board.archive([own.id, scratch.id])
    assert board.gc(older_than="1d").workspaces == []
    assert board.gc().workspaces == [scratch.id]
    assert not collected.parent.exists()
    assert kept.read_text() == Path(board.attachments(scratch.id)[0].path).read_text() == "notes"


@pytest.mark.parametrize(
    ("name", "text", "is_kept"),
    [
        ("deep/草稿.md", "never declared", True),
        ("notes.md", "NOTES", True),
        (".git/HEAD", "history", True),
        ("copy.md", "notes", False),
        ("node_modules/left/index.js", "installed", False),
    ],
)
def test_gc_keeps_a_scratch_folder_with_an_only_copy_until_it_is_purged(board, start, name, text, is_kept):
    worker = start(task := card(board))
    folder = write(board, task).parent
    worker.complete(artifacts=["notes.md"])
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    write(board, task, name, text)
    board.archive(task.id)
    assert (task.id in str(board.gc())) is is_kept
    assert (folder / name).exists() is is_kept
    board.purge(task.id, yes=True)
    assert not folder.exists()


def test_gc_keeps_what_an_unfinished_card_can_read(board, start):
    planner = start(root := card(board))
    child, subtask = card(board, "child", root), card(planner)
    planner.complete()
    start(subtask).complete()
    board.archive([root.id, subtask.id])
    assert board.gc().workspaces == []
    board.complete(child.id)
    assert set(board.gc().workspaces) == {root.id, subtask.id}


def test_artifacts_must_be_files_of_the_card_or_its_parents(board, start, tmp_path):
    board.config_set("file_bytes", "10")
    parent, stranger = card(board), card(board, tenant="other")
    task = card(board, "child", parent)
    for finished in (parent, stranger):
        start(finished).complete()
    worker = start(task)
    (tmp_path / "private").write_text("private")
    write(board, task, "big", "x" * 11).with_name("link").symlink_to(tmp_path / "private")
    refusals = {
        "missing": NotFound,
        ".": Invalid,
        "big": TooLarge,
        "link": Forbidden,
        str(tmp_path / "private"): Forbidden,
        f"../{stranger.id}/{write(board, stranger).name}": Forbidden,
    }
    for name, error in refusals.items():
        with pytest.raises(error):
            worker.complete(artifacts=[name])
    assert (statuses(board, task), board.attachments(task.id)) == ("running", [])
    worker.complete(artifacts=[str(write(board, parent, text="parent's")), write(board, task, text="own").name])
    assert [Path(file.path).read_text() for file in board.attachments(task.id)] == ["parent's", "own"]


@on_sqlite
def test_attachment_is_a_copy_that_the_hand_off_names(board, tmp_path):
    (tmp_path / "brief.txt").write_text("brief")
    file = board.attach((task := card(board)).id, str(tmp_path / "brief.txt"))
    (tmp_path / "brief.txt").unlink()
    assert Path(file.path).read_text() == "brief"
    assert file.path in board.context(task.id)


@on_sqlite
def test_workspace_cannot_hold_the_boards_own_files(board, home):
    for workspace in (f"dir:{home}", f"dir:{home.parent}", f"dir:{home}/boards/default", "dir:", "cloud"):
        with pytest.raises(Invalid):
            card(board, workspace=workspace)
    for folder in ("profiles", "profiles/writer/skills", "live", "removed", "threads"):
        with pytest.raises(Invalid, match="overlaps"):
            card(board, workspace=f"dir:{home / folder}")


@on_sqlite
def test_the_live_database_is_never_opened_as_an_attachment(board, home, tmp_path):
    task = card(board)
    (tmp_path / "link").symlink_to(home / "boards/default/kanban.db")
    for path in (tmp_path / "link", home / "boards/default/kanban.db-shm"):
        with pytest.raises(Invalid, match="live database"):
            board.attach(task.id, str(path))


@on_sqlite
def test_gc_spares_a_card_that_is_retried_while_it_works(board, start, monkeypatch):
    cards = [card(board), card(board)]
    for task in cards:
        start(task).complete()
    board.archive([task.id for task in cards])
    notes = {task.id: write(board, task) for task in cards}
    for task_id, path in notes.items():
        board.attach(task_id, str(path))

    def retry_the_other(session, task):
        board.retry(next(other for other in notes if other != task.id))
        return False

    monkeypatch.setattr("crewboard.services.shared_files.collect", retry_the_other)
    (removed,) = board.gc().workspaces
    del notes[removed]
    assert notes.popitem()[1].exists()
