"""Work that a worker left beside the card's branch: on another branch, in a stash or on a detached HEAD."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from crewboard.workspaces.git.commands import OBJECT_ID, shown
from crewboard.workspaces.git.conflicts import Unresolved
from crewboard.workspaces.git.copies import AUTOSTASHES, HEAD_LOG, Copy, is_file
from crewboard.workspaces.git.worktree_states import State

_MOVE = re.compile(rf"^{OBJECT_ID} ({OBJECT_ID}) [^\t\n]*(?:\tcheckout: moving from (\S+) to )?", re.MULTILINE)


def may_exist(workspace: Path, branch: str) -> bool:
    """Return False if the workspace certainly has no side work. This runs no git."""
    store = workspace / ".git"
    refs = (Path(folder, name) for folder, _, names in os.walk(store / "refs") for name in names)
    if any(ref != store / "refs/heads" / branch for ref in refs):
        return True
    if _read(store / "packed-refs") != _read(store / "borrowed-refs"):
        return True
    return bool(_autostashes(store)) or "\tcheckout: " in _read(store / HEAD_LOG)


def find(copy: Copy, branch: str, saved: str, work: str) -> list[str]:
    """Name each branch, stash and detached commit that neither the commit `work` nor the user's repository has."""
    if not may_exist(copy.folder, branch):
        return []
    refs = copy.refs("refs/heads", "refs/stash")
    own = refs.pop(f"refs/heads/{branch}", saved)
    tips = {_name(ref): commit for ref, commit in refs.items()}
    tips |= {f"the commit {commit}": commit for commit in _unnamed(copy) if commit not in refs.values()}
    if not tips:
        return []
    known = [saved, own, copy.commit("WORKER_HEAD") or saved, *copy.users_refs]
    unknown = _beyond(copy, list(tips.values()), known)
    return [name for name, commit in tips.items() if commit in unknown and not _is_copied(copy, commit, work)]


def _is_copied(copy: Copy, commit: str, work: str) -> bool:
    """Return whether `work` has the commit's changes. A stash keeps its untracked files in a third parent."""
    parts = filter(None, [commit, copy.commit(f"{commit}^3")])
    return all(copy.has_changes_of(work, part) for part in parts)


def has_more(copy: Copy, *commits: str) -> bool:
    """Return whether the worker's `.git` has any ref or detached commit that `commits` lack."""
    return bool(copy("rev-list", "--max-count=1", "--glob=refs/*", *_unnamed(copy), "--not", *commits))


def refuse_if_only_work(copy: Copy, now: State, commit: str, branch: str) -> None:
    """Refuse to finish a card at `commit` if that changes no file, while the worker has side work."""
    names = find(copy, branch, now.commit, commit)
    if names and _is_unchanged(copy, now, commit):
        raise Unresolved(
            f"The card's branch {branch} would have no change, while there is work in: {shown(names)}. "
            f"Bring it onto {branch}, with git merge or git stash pop. If it is not wanted, drop it: "
            "git branch -D NAME, git stash clear or, for a commit, git reflog expire --expire=now HEAD."
        )


def refuse_once_if_set_aside(copy: Copy, now: State, commit: str, branch: str) -> None:
    """Refuse likewise for side work from before an earlier save. The worker can no longer drop it, so only once."""
    names, now.set_aside = now.set_aside, []
    if names and _is_unchanged(copy, now, commit):
        raise Unresolved(
            f"The card's branch {branch} would have no change, while earlier work was left in: {shown(names)}. "
            f"The workspace no longer has it. If it is needed, do it again on {branch}. Otherwise just finish again."
        )


def note_set_aside(now: State, names: Sequence[str], place: Path) -> None:
    """Record that this side work is now kept in `place`."""
    if names:
        now.set_aside += names
        now.remarks.append(
            f"This work is not on the card's branch: {shown(names)}. It is kept in {place}\n"
            "To get it, run git fetch in your repository, with that path and the branch, the commit or stash."
        )


def _is_unchanged(copy: Copy, now: State, commit: str) -> bool:
    start = copy.run("rev-parse", "--verify", "--quiet", f"{now.base}^{{tree}}", allow=[1])[1]
    return start == copy("rev-parse", f"{commit}^{{tree}}")


def _name(ref: str) -> str:
    return "the stash" if ref == "refs/stash" else f"the branch {ref.removeprefix('refs/heads/')}"


def _unnamed(copy: Copy) -> list[str]:
    """Return the commits of side work that no ref names."""
    return [*_detached(copy), *filter(copy.commit, _autostashes(copy.store))]


def _autostashes(store: Path) -> list[str]:
    return [commit for name in AUTOSTASHES for commit in re.findall(OBJECT_ID, _read(store / name))]


def _detached(copy: Copy) -> list[str]:
    """Return the commits that the worker made on a detached HEAD and then left.

    One that has been on a branch does not count: to amend, reset or rebase it there is to drop it on purpose.
    """
    left: set[str] = set()
    on_branch: list[str] = []
    stay: list[str] = []  # where HEAD has been since the last checkout
    for commit, came_from in _MOVE.findall(_read(copy.store / HEAD_LOG)):
        if came_from:
            if not re.fullmatch(OBJECT_ID, came_from):
                on_branch += stay
            elif stay[:1] != [came_from]:
                left = left.difference(stay[:1]) | {came_from}
            stay = []
        stay.append(commit)
    if not left:
        return []
    return sorted(left & _beyond(copy, list(left), [*on_branch, *stay, *copy.users_refs]))


def _beyond(copy: Copy, tips: Sequence[str], known: Sequence[str]) -> set[str]:
    """Return the commits up to `tips` that `known` lack."""
    feed = "".join(f"{line}\n" for line in (*tips, *(f"^{one}" for one in known)))
    return set(copy("rev-list", "--ignore-missing", "--stdin", feed=feed).split())


def _read(file: Path) -> str:
    """Return the text of a regular file that no link leads to, or else nothing."""
    return os.fsdecode(file.read_bytes()) if is_file(file) and not file.is_symlink() else ""
