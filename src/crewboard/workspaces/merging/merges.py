"""Merging in the user's repository, with no checkout. No ref moves, except where a branch is removed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crewboard.workspaces.git import commits
from crewboard.workspaces.git.commands import Git


class Merged(NamedTuple):
    commit: str  # of no use if there are conflicts
    conflicts: list[str]


def _tree(source: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Return the merged tree, and the files in which it holds conflicts."""
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    code, output = source.run("merge-tree", *options, ours, theirs, allow=[1])
    tree, *files = filter(None, output.split("\0"))
    return tree, (files or ["(a renamed folder)"]) if code else []


def conflicts(source: Git, ours: str, theirs: str) -> list[str]:
    """Return the files in which a merge of the two would conflict."""
    return _tree(source, ours, theirs)[1]


def onto(source: Git, base: str, work: Sequence[str], message: str) -> Merged:
    """Merge the commits onto `base`. If they would change nothing, that is `base` itself."""
    for commit in source("merge-base", "--independent", *work).split() if work[1:] else work:
        if source.includes(base, commit):
            continue
        tree, conflicts = _tree(source, base, commit)
        if conflicts:
            return Merged(base, conflicts)
        base = commits.make(source, tree, [base, commit], message)
    return Merged(base, [])


def resolution(source: Git, earlier: Sequence[str], tip: str, base: str) -> str:
    """Return the patch from a plain merge of the `earlier` commits with the base, markers and all, to `tip`."""
    plain = source("merge-base", tip, base)
    identity = ("-c", "user.name=kanban", "-c", "user.email=kanban@localhost")
    for commit in filter(source.commit, earlier):
        tree = _tree(source, commit, plain)[0]
        plain = source(*identity, "commit-tree", tree, "-p", commit, "-p", plain, feed="A plain merge\n")
    return source("diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", plain, tip)


def remove_branches(source: Git, branches: Mapping[str, str]) -> None:
    """Remove each branch, unless it has moved on from its commit or someone has it checked out."""
    facts = source("worktree", "list", "--porcelain", "-z").split("\0")
    for branch, commit in branches.items():
        if f"branch refs/heads/{branch}" not in facts:
            source.run("update-ref", "-d", f"refs/heads/{branch}", commit, allow=[1, 128])
