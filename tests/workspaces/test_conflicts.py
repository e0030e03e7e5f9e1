from functools import partial

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict
from crewboard.workspaces.git import worktrees
from tests.support.checkouts import claimed, commit, shell
from tests.support.git import git
from tests.support.model import call, steps
from tests.support.workers import now

EXAMPLE = f"<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> {'a' * 40}\n"


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


def join(board, repo, *scripts):
    """A running card that was handed the conflict between the parents that ran these scripts."""
    parents = []
    for script in scripts:
        parent, folder = claimed(board, repo)
        shell(folder, script)
        parents += board.complete(parent.id)
    card = board.create("join", workspace="worktree", parents=[parent.id for parent in parents])
    card = board.show(card.id).task
    with pytest.raises(Conflict, match="gives a conflict"):
        worktrees.prepare(board.home, board.board, card, parents, board.current.mask)
    card = board.claim(card.id)
    return card, board.home.workspaces(board.board) / card.id


@pytest.mark.parametrize(
    ("script", "name"),
    [("true", "同.txt"), ("echo more >> 同.txt; git commit -qam More", "同.txt"), ("mv 同.txt moved", "moved")],
)
def test_a_join_that_leaves_markers_is_refused(board, repo, script, name):
    card, folder = join(board, repo, "echo a > 同.txt", "echo b > 同.txt")
    shell(folder, script)
    for attempt in (worktrees.refuse_unresolved, partial(worktrees.save, mask=board.current.mask)):
        with pytest.raises(worktrees.Unresolved, match=f"markers remain in: {name}\\."):
            attempt(board.home, board.board, card)
    (folder / name).write_text("both\n")
    board.complete(card.id)
    assert git(repo, "show", f"{card.branch_name}:{name}") == "both"


@pytest.mark.parametrize("resolution", ["touch lib/old.txt", "rm lib/old.txt"])
@pytest.mark.parametrize("other", ["rm lib/old.txt", r"printf 'b\0' > lib/old.txt"])
def test_a_conflict_with_no_markers_needs_a_choice(board, repo, other, resolution):
    card, folder = join(board, repo, r"printf 'a\0' > lib/old.txt", other)
    with pytest.raises(worktrees.Unresolved, match=r"no markers, in: lib/old\.txt"):
        board.complete(card.id)
    shell(folder, resolution)
    assert board.complete(card.id)[0].status == "done"


def test_lines_that_only_look_like_markers_may_stay(board, repo):
    commit(repo, {"guide.md": EXAMPLE})
    card, folder = join(board, repo, "echo a >> guide.md", "echo b >> guide.md")
    (folder / "guide.md").write_text(f"{EXAMPLE}a\nb\n")
    (folder / "new.md").write_text(EXAMPLE)
    assert board.complete(card.id)[0].status == "done"


def test_a_conflict_outlasts_a_wait_and_may_be_resolved_on_the_branch(board, repo):
    card, _ = join(board, repo, "echo a > same", "echo b > same")
    worktrees.save(board.home, board.board, card, board.current.mask, finished=False)
    with pytest.raises(worktrees.Unresolved):
        board.complete(card.id)
    git(repo, "switch", "-q", card.branch_name)
    commit(repo, {"same": "both\n"})
    git(repo, "switch", "-q", "main")
    assert board.complete(card.id)[0].status == "done"


@pytest.mark.parametrize("then", ["true", "git add -A", "git commit -qam Merge"])
def test_a_merge_that_the_worker_left_half_done_is_refused(board, repo, then):
    card, folder = claimed(board, repo)
    shell(folder, "git checkout -qb side; echo a > lib/old.txt; git commit -qam A; git checkout -q -")
    shell(folder, "echo b > lib/old.txt; git commit -qam B; git merge side || true")
    shell(folder, then)
    with pytest.raises(Conflict, match=r"markers remain in: lib/old\.txt"):
        board.complete(card.id)
    (folder / "lib/old.txt").write_text("both\n")
    assert board.complete(card.id)[0].status == "done"


def test_an_agent_is_told_of_the_conflict_when_it_calls_complete(board, kanban, model, repo):
    kanban("profiles", "create", "coder", "--toolsets", "files", "--base-url", model.url, "--model", "m")
    board.profiles_create("sh", command="echo $KANBAN_TASK > same")
    parents = [board.create("side", assignee="sh", workspace=f"worktree:{repo}").id for _ in range(2)]
    card = board.create("join", assignee="coder", workspace="worktree", parents=parents)
    kanban("dispatch")
    board.unblock(card.id)
    done = call("kanban_complete", summary="ok")
    model.script = steps(done, call("write_file", path="same", content="both"), done)
    kanban("dispatch")
    assert "markers remain in: same" in model.requests[1].results[-1]
    assert (now(board, card).status, git(repo, "show", f"{card.branch_name}:same")) == ("done", "both")
