"""Moving a branch of the user's repository forward, with the checkout that they may have of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from crewboard.domain.errors import Conflict
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.workspaces.git.commands import Git, shown

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-apply")
_REBASED = ("rebase-merge/head-name", "rebase-apply/head-name")


def _worktrees(source: Git) -> list[tuple[Git, list[str]]]:
    """Return each checkout that exists, with what `git worktree list` says of it."""
    found = ((Path(folder), facts) for folder, facts in source.worktrees().items())
    return [(Git(folder), facts) for folder, facts in found if os.path.exists(folder / ".git")]


def _checkouts(source: Git, branch: str) -> list[Git]:
    return [checkout for checkout, facts in _worktrees(source) if f"branch refs/heads/{branch}" in facts]


class Uncommitted:
    """What a person has under way on a branch, as it is when this is made."""

    def __init__(self, source: Git, branch: str) -> None:
        self._source = source
        self._busy: Path | None = None
        self._changed: dict[Path, set[str]] = {}
        for checkout, facts in _worktrees(source):
            store = Path(checkout("rev-parse", "--absolute-git-dir"))
            rebased = [(store / name).read_text().strip() for name in _REBASED if (store / name).exists()]
            is_on_it = f"branch refs/heads/{branch}" in facts
            if f"refs/heads/{branch}" in rebased or (is_on_it and any((store / one).exists() for one in _UNDER_WAY)):
                self._busy = checkout.folder
            elif is_on_it:
                options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
                lines = Git(checkout.folder, GIT_OPTIONAL_LOCKS="0").names("status", *options)
                self._changed[checkout.folder] = {line[3:] for line in lines}

    def obstacle(self, old: str, new: str) -> Reason | None:
        """Return why going from one commit to the other would touch their work, or None."""
        if self._busy:
            return Reason(Code.CHECKOUT_BUSY, folder=str(self._busy))
        if not self._changed:
            return None
        words = self._source.names("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new)
        changes = dict(zip(words[1::2], words[::2], strict=True))
        added = [name for name, how in changes.items() if how == "A"]
        for folder, changed in self._changed.items():
            untracked = {name for name in _in_the_way(folder, added) if changes.get(name) != "D"}
            if files := changed.intersection(changes) | untracked:
                return Reason(Code.UNCOMMITTED_WORK, folder=str(folder), files=shown(files))
        return None


def _in_the_way(folder: Path, added: Iterable[str]) -> set[str]:
    """Return the files that stand where new ones or their folders go. Git itself would overwrite ignored ones."""
    found = set()
    for name in added:
        places = [name, *map(str, PurePosixPath(name).parents[:-1])]
        found |= {one for one in places if os.path.islink(folder / one) or os.path.isfile(folder / one)}
        if not os.path.islink(folder / name):
            below = (Path(place, file) for place, _, files in os.walk(folder / name) for file in files)
            found |= {file.relative_to(folder).as_posix() for file in below}
    return found


def move(source: Git, branch: str, old: str, new: str) -> bool:
    """Move the branch and its checkout. Return False if it is no longer at `old`. Raise if work is in the way."""
    ref = f"refs/heads/{branch}"
    if source.commit(ref) != old:
        return False
    if obstacle := Uncommitted(source, branch).obstacle(old, new):
        raise Conflict(obstacle)
    try:
        for checkout in _checkouts(source, branch):
            _switch(checkout, old, new)
        source("update-ref", "-m", "kanban: land", ref, new, old)
    except Conflict:
        put_back(source, branch, new)
        if source.commit(ref) == old:
            raise
        return False
    return True


def put_back(source: Git, branch: str, new: str) -> None:
    """Undo what a move that did not reach the branch has done to its checkout. A person's own changes stay."""
    ref = f"refs/heads/{branch}"
    moved = set(source.names("diff-tree", "-r", "-z", "--name-only", new, ref)) if source.commit(ref) else set()
    for checkout in _checkouts(source, branch):
        if moved and moved.isdisjoint(checkout.names("diff-index", "--cached", "-z", "--name-only", new)):
            with suppress(Conflict):
                _switch(checkout, new, ref)


def _switch(checkout: Git, old: str, new: str) -> None:
    checkout.run("update-index", "-q", "--ignore-submodules", "--refresh", allow=[1])
    checkout("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)
