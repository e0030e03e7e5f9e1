"""Telling whether a person has taken a card's work off its branch, or has only amended, rebased or merged it."""

from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.worktree_states import State


def is_discarded(source: Git, now: State, branch: str, mainline: str) -> bool:
    """Return whether the card's next run would get back none of the work that it saved.

    Args:
        mainline: The commit that new cards start from. What the branch shares with it is not the card's own.
    """
    tip = source.commit(f"refs/heads/{branch}")
    if not tip:
        return not source.commit(now.commit)  # or else the branch is made again from it
    main = source.commit(mainline) or tip
    fork = source.run("merge-base", tip, main, allow=[1])[1] or main
    own = _changed(source, fork, tip)
    if not (source.commit(now.commit) and source.commit(now.base)):
        return not own
    work = _changed(source, now.base, now.commit)
    if not work:
        return False
    work |= _changed(source, now.commit, tip, "--find-renames", "--diff-filter=R")
    still_changed = work & _changed(source, now.base, tip)
    if not still_changed:
        return True
    return own.isdisjoint(still_changed) and not source.has_changes_of(tip, now.commit)


def is_reverted(source: Git, now: State, mainline: str) -> bool:
    """Return whether every file that a landed card changed is back as it was."""
    if not (source.commit(now.commit) and source.commit(now.base) and source.commit(mainline)):
        return False
    work = _changed(source, now.base, now.commit)
    return bool(work) and work.isdisjoint(_changed(source, now.base, mainline))


def _changed(source: Git, old: str, new: str, *options: str) -> set[str]:
    return set(source.names("diff-tree", "-r", "-z", "--name-only", *options, old, new))
