import shutil

import pytest

from tests.support.model import call
from tests.support.workers import now, workspace


@pytest.fixture
def asking(board, model):
    """An agent that writes a file and asks a question. When it carries on, it says that it is done."""

    def script(request):
        if request.turns == 0:
            return call("write_file", path="draft.txt", content="draft") + call("kanban_block", reason="Go on?")
        return call("kanban_complete", summary="It is in draft.txt")

    model.script = script
    board.profiles_create("writer")


def test_agent_starts_over_when_its_files_are_gone_and_only_then(asking, board, kanban, repo, tmp_path):
    kinds = {
        "collected": "scratch",
        "deleted": "scratch",
        "unsaved": f"worktree:{repo}",
        "folder": f"dir:{tmp_path}/shared",
        "same folder": f"dir:{tmp_path}/shared",
        "kept": "scratch",
    }
    cards = {title: board.create(title, assignee="writer", workspace=kind) for title, kind in kinds.items()}
    kanban("dispatch")
    board.attach(cards["collected"].id, str(workspace(board, cards["collected"]) / "draft.txt"))
    board.cancel(cards["collected"].id)
    assert board.gc().workspaces == [cards["collected"].id]
    for folder in (workspace(board, cards["deleted"]), workspace(board, cards["unsaved"]), tmp_path / "shared"):
        shutil.rmtree(folder)
    for card in cards.values():
        board.retry(card.id)
    kanban("dispatch")
    ended = {title: now(board, card).status for title, card in cards.items()}
    assert ended == dict.fromkeys(kinds, "blocked") | {"kept": "done"}
    assert (workspace(board, cards["collected"]) / "draft.txt").read_text() == "draft"
