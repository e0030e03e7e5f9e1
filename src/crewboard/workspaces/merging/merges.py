"""Merging in the user's repository, with no checkout. No ref moves, except where a branch is removed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crewboard.workspaces.git import commits
from crewboard.workspaces.git.commands import Git


class Merged(NamedTuple):
    commit: str  # of no use if there are conflicts
    conflicts: list[str]


def onto(source: Git, base: str, work: Sequence[str], message: str) -> Merged:
    """Merge the commits onto `base`. If they would change nothing, that is `base` itself."""
    for commit in source("merge-base", "--independent", *work).split() if work[1:] else work:
        if source.includes(base, commit):
            continue
        tree, conflicts = source.merge_tree(base, commit)
        if conflicts:
            return Merged(base, conflicts)
        base = commits.make(source, tree, [base, commit], message)
    return Merged(base, [])


def resolution(source: Git, earlier: Sequence[str], tip: str, base: str) -> str:
    """Return the patch from a plain merge of the `earlier` commits with the base, markers and all, to `tip`."""
    plain = source("merge-base", tip, base)
    identity = ("-c", "user.name=kanban", "-c", "user.email=kanban@localhost")
    for commit in filter(source.commit, earlier):
        tree = source.merge_tree(commit, plain)[0]
        plain = source(*identity, "commit-tree", tree, "-p", commit, "-p", plain, feed="A plain merge\n")
    return source("diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", plain, tip)


def remove_branches(source: Git, branches: Mapping[str, str]) -> None:
    """Remove each branch, unless it has moved on from its commit or someone has it checked out."""
    in_use = source.checked_out()
    for branch, commit in branches.items():
        if branch not in in_use:
            source.run("update-ref", "-d", f"refs/heads/{branch}", commit, allow=[1, 128])
