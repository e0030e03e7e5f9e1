"""Work that a worker left on another branch, in a stash or on a detached HEAD."""

import re

import pytest

from crewboard.workspaces.git import worktrees
from tests.support.checkouts import claimed, shell
from tests.support.git import git
from tests.support.kernel import on_sqlite
from tests.support.workers import now, outcomes, workspace

pytestmark = on_sqlite  # what git holds does not depend on the database

SAVE = 'save() { echo w > $1; git add -A; git commit -qm "$@"; }'
DETACHED = "git checkout -q --detach; save side; git checkout -q -"
SIDE_WORK = [
    pytest.param("git checkout -qb feat; save side; git checkout -q -", "the branch (feat)", id="branch"),
    pytest.param("echo w > side; git add -A; git stash -q", "the (stash)", id="stash"),
    pytest.param(DETACHED, "the commit ([0-9a-f]{40})", id="detached"),
]


def work(folder, script):
    return shell(folder, f"{SAVE}; {script}")


def remarks(board, card):
    return [comment.body for comment in board.show(card.id).comments]


def test_gc_keeps_a_commit_that_was_left_on_a_detached_head(board, repo):
    card, folder = claimed(board, repo)
    work(folder, DETACHED)
    board.cancel(card.id)
    board.archive(card.id)
    assert board.gc().workspaces == []
    assert git(folder, "show", "HEAD@{1}:side") == "w"


@pytest.mark.parametrize(
    "script",
    [
        "save a; save b --amend",
        "save a; git reset -q --hard HEAD~; save b",
        "save a; save b; git rebase -q --onto main HEAD~",
        "save a; git checkout -q --detach; git checkout -q -; save b --amend",
        f"{DETACHED}; git merge -q HEAD@{{1}}; save b --amend",
        "git checkout -qb fix; save a; git checkout -q -; git merge -q fix",
        "echo w > a; git add a; git stash -q; git stash pop -q",
        "git checkout -q --detach other; git checkout -q -",
    ],
)
def test_ordinary_use_of_git_leaves_no_side_work(board, repo, script):
    git(repo, "branch", "other", git(repo, "commit-tree", "-p", "HEAD", "-m", "Other", "HEAD^{tree}"))
    card, folder = claimed(board, repo)
    work(folder, script)
    board.complete(card.id)
    board.archive(card.id)
    assert remarks(board, card) == []
    assert board.gc().workspaces == [card.id] and not list(folder.parent.iterdir())


@pytest.mark.parametrize(
    "script",
    [
        "echo w > a; git stash -qu; git stash apply -q",
        "git checkout -qb fix; save a; git checkout -q -; git merge -q --squash fix",
        "git checkout -qb fix; save a; git checkout -q -; save b; git cherry-pick fix",
    ],
)
def test_side_work_whose_changes_are_on_the_branch_is_not_named(board, repo, script):
    card, folder = claimed(board, repo)
    work(folder, script)
    board.complete(card.id)
    assert (git(repo, "show", f"{card.branch_name}:a"), remarks(board, card)) == ("w", [])


def test_the_autostash_of_an_unfinished_rebase_is_named_and_kept(board, repo):
    card, folder = claimed(board, repo)
    rebase = "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi --autostash HEAD~"
    work(folder, f"save a; echo precious > a; {rebase}")
    board.complete(card.id)
    (remark,) = remarks(board, card)
    (kept,) = folder.parent.glob(f"{card.id}-*.git")
    git(repo, "fetch", "-q", kept, re.search("the commit ([0-9a-f]{40})", remark)[1])
    assert git(repo, "show", "FETCH_HEAD:a") == "precious"


def test_a_branch_of_the_users_that_the_worker_only_looked_at_is_not_merged(board, repo):
    work(repo, "git checkout -qb feature; save unfinished; git checkout -q -")
    card, folder = claimed(board, repo)
    work(folder, "save a; git checkout -q feature")
    board.complete(card.id)
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "a"


def test_a_check_does_not_pass_on_another_commit_than_the_cards(board, kanban, repo):
    board.profiles_create("sh", command=f"{SAVE}; save broken; git checkout -q main")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify="test ! -e broken", max_retries=1)
    kanban("dispatch")
    assert "the check would not test" in now(board, card).block_reason


def test_a_check_passes_on_a_branch_that_continues_the_cards(board, kanban, repo):
    board.profiles_create("sh", command=f"{SAVE}; save a; git checkout -qb fix; save b; touch c")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify="ls a b c")
    kanban("dispatch")
    assert outcomes(board, card) == ["completed"]


def test_a_branch_that_only_follows_one_of_the_users_is_no_side_work(board, repo):
    git(repo, "branch", "other", git(repo, "commit-tree", "-p", "HEAD", "-m", "Other", "HEAD^{tree}"))
    card, folder = claimed(board, repo)
    work(folder, "git branch look other")
    assert board.complete(card.id)[0].status == "done" and remarks(board, card) == []


@pytest.mark.parametrize(("script", "name"), SIDE_WORK)
def test_a_card_whose_only_work_is_off_its_branch_goes_back_to_its_worker(board, kanban, repo, script, name):
    bring_back = "git stash pop || git merge HEAD@{1}"
    again = "test -e ../$KANBAN_TASK.ran"
    command = f"{SAVE}; if {again}; then {bring_back}; else touch ../$KANBAN_TASK.ran; {script}; fi"
    board.profiles_create("sh", command=command)
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert outcomes(board, card) == ["check_failed", "completed"]
    assert re.search(name, board.show(card.id).runs[0].error)
    assert git(repo, "show", f"{card.branch_name}:side") == "w"


@pytest.mark.parametrize(("script", "name"), SIDE_WORK)
def test_complete_is_refused_until_the_only_work_is_on_the_branch_or_dropped(board, repo, script, name):
    card, folder = claimed(board, repo)
    work(folder, script)
    with pytest.raises(worktrees.Unresolved, match=name):
        board.complete(card.id)
    assert now(board, card).status == "running"
    work(folder, "git stash clear; git update-ref -d refs/heads/feat; git reflog expire --expire=now HEAD")
    assert board.complete(card.id)[0].status == "done"


@pytest.mark.parametrize(("script", "name"), SIDE_WORK)
def test_side_work_beside_saved_work_is_named_with_the_place_that_keeps_it(board, kanban, repo, script, name):
    board.profiles_create("sh", command=f"{SAVE}; {script}; save main")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert outcomes(board, card) == ["completed"]
    board.archive(card.id)
    assert board.gc().workspaces == [card.id]
    (remark,) = remarks(board, card)
    (kept,) = board.home.workspaces(board.board).glob(f"{card.id}-*.git")
    assert str(kept) in remark
    git(repo, "fetch", "-q", kept, re.search(name, remark)[1])
    assert git(repo, "show", "FETCH_HEAD:side") == "w"


def test_side_work_from_before_a_wait_is_refused_once_if_the_branch_has_no_work(board, repo):
    card, folder = claimed(board, repo)
    work(folder, "echo w > side; git add -A; git stash -q")
    worktrees.save(board.home, board.board, card, board.current.mask, finished=False)
    with pytest.raises(worktrees.Unresolved, match="the stash"):
        worktrees.save(board.home, board.board, card, board.current.mask)
    assert board.complete(card.id)[0].status == "done"
    assert ["the stash" in remark for remark in remarks(board, card)] == [True]


def test_side_work_that_a_person_left_during_review_is_named_on_approval(board, kanban, repo):
    board.profiles_create("sh", command=f"{SAVE}; save main")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", reviewer="human")
    kanban.run("dispatch")
    work(workspace(board, card), "echo w > side; git add -A; git stash -q")
    assert board.approve(card.id).status == "done"
    assert ["the stash" in remark for remark in remarks(board, card)] == [True]
