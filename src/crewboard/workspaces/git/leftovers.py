"""Finding what a workspace holds that a commit of it does not: nested repositories, submodules and ignored files."""

import os
from collections.abc import Iterator
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.workspaces.git import copies, ignored_files, staging, submodules
from crewboard.workspaces.git.commands import Git, shown
from crewboard.workspaces.git.copies import Copy


def require_none(copy: Copy, commit: str, saved: str) -> None:
    """Refuse if the workspace has files, other than ignored ones, that `commit` cannot hold."""
    if places := list(_uncommitted(copy, commit, saved, copy.folder, strict=False)):
        raise Conflict(
            f"The branch cannot hold what is in these submodules or nested repositories: {shown(places)}. "
            "Delete a nested repository's .git to have its files saved. Move a change to a submodule into that "
            "submodule's own repository. After a merge that moved a submodule, run git submodule update."
        )


def exist(copy: Copy, commit: str) -> bool:
    """Return whether removing the workspace, whose files `commit` holds, would lose anything else."""
    if any(_uncommitted(copy, commit, commit, copy.folder, strict=True)):
        return True
    nested = (path for path in copy.folder.rglob(".git") if path.parent != copy.folder)
    return not all(map(_is_as_lent, nested)) or (copy.folder / ".git/modules").exists()


def submodule_has_more(copy: Copy, name: str, target: str) -> bool:
    """Return whether a submodule's folder holds anything that is not in its commit `target`, ignored files apart."""
    if _has_own_work(copy, name, target, copy.folder, moved=False, strict=False):
        return True
    return not all(map(_is_as_lent, (copy.folder / name).rglob(".git")))


def _is_as_lent(store: Path) -> bool:
    """Return whether this is a `.git` that the board made, with no commit or stash that was made since."""
    if store.is_symlink() or not (store / "borrowed-refs").exists():
        return False
    return all(path.name == "alternates" or path.is_dir() for path in (store / "objects").rglob("*"))


def _uncommitted(copy: Copy, commit: str, saved: str, workspace: Path, *, strict: bool) -> Iterator[str]:
    """Yield the folders under the copy's whose content would be on no branch. With `strict`, ignored files too."""
    yield from copy.nested
    if strict:
        yield from ignored_files.own(copy)
    links = copy.submodules(commit)
    if not links:
        return
    before = copy.submodules(saved)
    options = ("--no-includes", "-z", "--blob", f"{commit}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    declared = {entry.partition("\n")[2] for entry in copy.names("config", *options, allow=[1])}
    for name, target in links.items():
        moved = before.get(name) != target
        undeclared = moved and name not in declared
        if undeclared or _has_own_work(copy, name, target, workspace, moved=moved, strict=strict):
            yield name


def _has_own_work(outer: Copy, name: str, target: str, workspace: Path, *, moved: bool, strict: bool) -> bool:
    """Return False only for a submodule that is empty, or a clean checkout of a commit that exists elsewhere."""
    folder = outer.folder / name
    if not submodules.is_reachable(folder):
        return os.path.lexists(folder)
    if not any(folder.iterdir()):
        return False
    store = _git_folder(folder)
    if not store.is_relative_to(workspace):
        return True
    users = submodules.users_copy(outer.source, name)
    with copies.copy(users or outer.source, folder, "kanban", beside=workspace) as copy:
        copy.take_in(store)
        if not copy.commit(target):
            return True
        if moved and not _is_published(copy, target) and not (users and _is_published(users, target)):
            return True
        if staging.tree(copy, target, target) != copy("rev-parse", f"{target}^{{tree}}"):
            return True
        return any(_uncommitted(copy, target, target, workspace, strict=strict))


def _is_published(repository: Git, commit: str) -> bool:
    return bool(repository.commit(commit) and repository.refs("--contains", commit, "refs/remotes"))


def _git_folder(checkout: Path) -> Path:
    pointer = checkout / ".git"
    if pointer.is_symlink() or not pointer.is_file():
        return pointer
    with pointer.open("rb") as file:
        line = os.fsdecode(file.readline(4096).partition(b"\0")[0])
    return Path(os.path.realpath(checkout / line.removeprefix("gitdir:").strip()))
