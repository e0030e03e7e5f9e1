import shutil

import pytest

from tests.support.agent import Agent
from tests.support.checkouts import commit, shell
from tests.support.git import git
from tests.support.landing import Crew
from tests.support.model import call
from tests.support.workers import now, workspace

NOTES = "one\ntwo\nthree\nfour\n"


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


@pytest.fixture
def drafting(board, model):
    """An agent that adds a line to a file. Return a function that counts how often it has begun."""
    beginnings = []

    def script(request):
        if request.turns == 0:
            beginnings.append(request)
            return call("write_file", path="notes.txt", content=f"{NOTES}draft\n")
        return call("kanban_complete", summary="It is in notes.txt")

    model.script = script
    board.profiles_create("writer")
    return lambda: len(beginnings)


MOVE_MAIN = "sed -i s/one/first/ notes.txt; git commit -qm Newer notes.txt"
AMEND = (
    "git switch -q own; sed -i s/draft/final/ notes.txt; git commit -q --amend -m Mine notes.txt; git switch -q main"
)
PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


@pytest.mark.parametrize(
    ("script", "is_collected", "starts_over"),
    [
        pytest.param("git branch -f own main", True, True, id="reset"),
        pytest.param("git branch -f own main", False, True, id="reset, with the workspace"),
        pytest.param(f"{MOVE_MAIN}; git branch -f own main", False, True, id="reset to a newer main"),
        pytest.param(f"git branch -f own main; {PRUNE}", True, True, id="reset and pruned"),
        pytest.param(f"git branch -qD own; {PRUNE}", True, True, id="deleted and pruned"),
        pytest.param("git switch -q own; git revert --no-edit @; git switch -q main", False, True, id="reverted"),
        pytest.param(AMEND, False, False, id="amended"),
        pytest.param(f"{AMEND}; {PRUNE}", True, False, id="amended and pruned"),
        pytest.param(f"{MOVE_MAIN}; git rebase -q main own; git switch -q main", True, False, id="rebased"),
        pytest.param("git merge -q --squash own; git commit -qm All; git branch -f own", True, False, id="squashed"),
        pytest.param("git merge -q own; git branch -qd own", True, False, id="merged"),
    ],
)
def test_agent_starts_over_when_a_person_has_thrown_its_work_away(
    drafting, board, model, repo, script, is_collected, starts_over
):
    commit(repo, {"notes.txt": NOTES, "lib/old.txt": "committed\n"})
    card = board.create("card", assignee="writer", workspace=f"worktree:{repo}", branch="own")
    agent = Agent(board, model)
    assert agent.run(card=card.id).task.status == "done"
    if is_collected:
        board.archive(card.id)
        assert board.gc().workspaces == [card.id]
    shell(repo, script)
    board.retry(card.id)
    assert agent.run(card=card.id).task.status == "done"
    assert drafting() == (2 if starts_over else 1)
    assert git(repo, "show", "own:notes.txt").endswith(("draft", "final"))


@pytest.mark.parametrize(
    ("script", "beginnings"),
    [
        ("echo later >> notes.txt; git commit -qam Later; git branch -f own main", 1),
        ("git revert --no-edit -m 1 HEAD", 2),
    ],
)
def test_agent_carries_on_after_its_work_has_landed_unless_that_is_reverted(
    drafting, board, kanban, tmp_path, script, beginnings
):
    crew = Crew(board, tmp_path)
    card = board.create("card", assignee="writer", project="app", workspace="worktree", branch="own")
    kanban("dispatch")
    assert crew.on_main("notes.txt").endswith("draft")
    shell(crew.repo, script)
    board.retry(card.id)
    kanban("dispatch")
    assert (now(board, card).status, drafting()) == ("done", beginnings)
    assert "draft" in crew.on_main("notes.txt")
