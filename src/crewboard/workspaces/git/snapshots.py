"""Turning a workspace into a commit, and joining that to the card's branch. Nothing here changes either of them."""

from collections.abc import Sequence

from crewboard.domain.records import Task
from crewboard.workspaces.git import staging
from crewboard.workspaces.git.branches import branch_tip
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.worktree_states import State


def message(task: Task) -> str:
    return f"{task.title}\n\nCard: {task.id}\n"


def take(copy: Copy, task: Task, now: State) -> tuple[str, list[str]]:
    """Return a commit of the workspace's work since the last save, and the files in which that work conflicts.

    On the card's branch the files stand as they are. Elsewhere they lack what the branch has, so the two are merged.
    A commit of the user's that the worker has only looked at is no work.
    """
    head = copy.take_in(copy.folder / ".git")
    branch = copy.commit(f"refs/heads/{task.branch_name}") or now.commit
    tree = staging.tree(copy, head or now.commit, now.commit, now.index)
    files: list[str] = []
    if head != branch and copy.was_lent:
        elsewhere = _committed(copy, task, tree, [head] if head else [])
        is_work = bool(copy.new_commits(elsewhere, now.commit)[0])
        head, files = merge_all(copy, branch, [], [elsewhere] if is_work else [])
        tree = copy("rev-parse", f"{head}^{{tree}}")
    parents = copy("merge-base", "--independent", now.commit, head or now.commit).split()
    return _committed(copy, task, tree, parents), files


def _committed(copy: Copy, task: Task, tree: str, parents: Sequence[str]) -> str:
    if len(parents) == 1 and tree == copy("rev-parse", f"{parents[0]}^{{tree}}"):
        return parents[0]
    return copy.record(tree, parents, message(task))


def onto(copy: Copy, task: Task, now: State, own: str, tip: str) -> tuple[str, list[str]]:
    """Join the workspace's commit to the branch. A rewritten branch gets only what is new since the last save."""
    if copy.includes(tip, now.commit):
        return merge_all(copy, own, [], [tip])
    merged, files = merge_all(copy, own, [], [copy.record(f"{tip}^{{tree}}", [now.commit], "The rewritten branch\n")])
    return _committed(copy, task, copy("rev-parse", f"{merged}^{{tree}}"), [tip]), files


def preview(copy: Copy, task: Task, now: State) -> str:
    """Return a commit with the files that the branch would have after a save."""
    own = take(copy, task, now)[0]
    return onto(copy, task, now, own, branch_tip(task) or own)[0]


def merge_all(copy: Copy, commit: str, marked: Sequence[str], others: Sequence[str]) -> tuple[str, list[str]]:
    conflicting = set(marked)
    for other in others:
        commit, files = copy.merge(commit, other)
        conflicting.update(files)
    return commit, sorted(conflicting)
