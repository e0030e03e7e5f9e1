"""A checkout of any commit, in which untrusted code may run: a worker, a check, a set-up or a reviewer's trial."""

import os
import shutil
from pathlib import Path

from crewboard.domain.errors import NotFound
from crewboard.workspaces.git import copies, leftovers, submodules
from crewboard.workspaces.git.commands import SHARED_REFS, Git
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.tenancy import Share

_ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"


def make(repository: Path, commit: str, folder: Path, share: Share | None = None) -> None:
    """Make `folder` hold exactly that commit, as a card's checkout would. What runs there must not write its parent.

    A folder that is used again keeps its ignored files, such as installed packages, and the times of unchanged files.
    For git to work in it, a sandbox must show `share.readable`. With no share, it borrows from the user's own `.git`.
    """
    source = Git(repository)
    found = source.commit(commit)
    if not found:
        raise NotFound(f"{repository} has no commit {commit}.")
    folder.mkdir(parents=True, exist_ok=True)
    _reset(source, found, folder.resolve(), folder.resolve(), share)


def lend(copy: Copy, commit: str, share: Share | None, old: Path, *, branch: str | None = None) -> None:
    """Give the copy's folder a new `.git` at `commit`, with the copy's index. The present one moves to `old`."""
    copy.backdate_filtered()
    with copies.copy(copy.source, copy.folder, copy.author, beside=copy.store.parent) as new:
        new.borrow_refs(share.provide(commit) if share else copy.source.refs(*SHARED_REFS))
        if share:
            new.borrow_objects(share.objects)
        if branch:
            new("symbolic-ref", "HEAD", branch)
        new("update-ref", "--no-deref", branch or "HEAD", commit)
        for name in ("index", copies.LENT_INDEX):
            shutil.copy2(copy.store / "index", new.store / name)
        if (copy.folder / ".gitmodules").exists():
            copies.append_settings(new.store / "config", {"submodule.active": "."})
        present = copy.folder / ".git"
        if branch and submodules.is_reachable(present / "modules"):  # of the submodules that the worker checked out
            (present / "modules").rename(new.store / "modules")
        if os.path.lexists(present):
            present.rename(old)
        new.store.rename(present)


def follow_submodules(copy: Copy, before: str | None, commit: str, share: Share) -> None:
    """Bring a workspace's submodules from `before` to `commit`. One that holds work of its own stays as it is."""
    earlier = copy.submodules(before) if before else {}
    targets = copy.submodules(commit)
    for name in {*earlier, *targets}:
        folder = copy.folder / name
        if not submodules.is_reachable(folder):
            continue
        if any(folder.iterdir()):
            is_moved = name in earlier and earlier[name] != targets.get(name)
            if not is_moved or leftovers.submodule_has_more(copy, name, earlier[name]):
                continue
        _reset_submodule(copy.source, name, targets.get(name), folder, copy.folder, share)


def _reset(source: Git, commit: str, folder: Path, top: Path, share: Share | None) -> None:
    with copies.copy(source, folder, "kanban", beside=top) as copy:
        is_used = any(folder.iterdir())
        if is_used:
            copy("read-tree", commit)
            copy.run("update-index", "-q", "--ignore-submodules", "--refresh", allow=[1])
        copy("read-tree", "-u", "--reset", commit)
        if is_used:
            copy("clean", "-ffdq")
        lend(copy, commit, share, copy.store.with_name("old"))
        for name, target in copy.submodules(commit).items():
            if submodules.is_reachable(folder / name):
                _reset_submodule(source, name, target, folder / name, top, share)


def _reset_submodule(outer: Git, name: str, target: str | None, folder: Path, top: Path, share: Share | None) -> None:
    """Check a submodule out from the user's copy. It is left empty if they have none with that commit."""
    source = submodules.users_copy(outer, name)
    if source and target and source.commit(target):
        _reset(source, target, folder, top, share and share.of_submodule(source))
        origin = {"remote.origin.url": submodules.address(source), "remote.origin.fetch": _ALL_BRANCHES}
        copies.append_settings(folder / ".git/config", origin)
    else:
        shutil.rmtree(folder)
        folder.mkdir()
