"""Finding what a workspace holds that a commit of it does not: nested repositories, submodules and ignored files."""

import filecmp
import os
from collections.abc import Iterator
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.workspaces import setup_notes
from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import SUBMODULE, shown
from crewboard.workspaces.git.copies import Copy

_REBUILT_FOLDERS = ("__pycache__", "node_modules")
_REBUILT_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg")


def require_none(copy: Copy, commit: str, saved: str) -> None:
    """Refuse if the workspace has files, other than ignored ones, that `commit` cannot hold."""
    if places := list(_uncommitted(copy, commit, saved, copy.folder)):
        raise Conflict(
            f"The branch cannot hold what is in these submodules or nested repositories: {shown(places)}. "
            "Delete a nested repository's .git to have its files saved. Move a change to a submodule into that "
            "submodule's own repository."
        )


def exist(copy: Copy, commit: str) -> bool:
    """Return whether removing the workspace, whose files `commit` holds, would lose anything else."""
    if any(_uncommitted(copy, commit, commit, copy.folder)) or any(own_ignored_files(copy)):
        return True
    nested = (path for path in copy.folder.rglob(".git") if path.parent != copy.folder)
    return any(nested) or (copy.folder / ".git/modules").exists()  # they may have branches and stashes


def own_ignored_files(copy: Copy) -> Iterator[str]:
    """Yield the ignored files that exist only in the workspace, apart from caches and installed packages."""
    made = set(map(Path, setup_notes.read(copy.folder).made))
    for name in map(Path, copy.listed("--others", "--ignored", "--exclude-standard")):
        if not made.isdisjoint([name, *name.parents]):
            continue
        if any(is_rebuilt(copy.folder / folder) for folder in name.parents[:-1]):
            continue
        users = copy.source.folder / name
        if not (users.is_file() and (copy.folder / name).is_file() and filecmp.cmp(users, copy.folder / name, False)):
            yield str(name)


def is_rebuilt(folder: Path) -> bool:
    return folder.name in _REBUILT_FOLDERS or any((folder / sign).exists() for sign in _REBUILT_SIGNS)


def _uncommitted(copy: Copy, commit: str, saved: str, workspace: Path) -> Iterator[str]:
    """Yield the folders under the copy's whose content would be on no branch."""
    yield from (name.rstrip("/") for name in copy.listed("--others", "--exclude-standard"))
    links = {name: target for name, (mode, target) in copy.files(commit).items() if mode == SUBMODULE}
    if not links:
        return
    before = copy.files(saved)
    options = ("--no-includes", "-z", "--blob", f"{commit}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    declared = {entry.partition("\n")[2] for entry in copy.names("config", *options, allow=[1])}
    for name, target in links.items():
        moved = before.get(name) != (SUBMODULE, target)
        undeclared = moved and name not in declared
        if undeclared or _has_own_work(copy, copy.folder / name, target, workspace, moved=moved):
            yield name


def _has_own_work(outer: Copy, folder: Path, target: str, workspace: Path, *, moved: bool) -> bool:
    """Return False only for a submodule that is empty, or a clean checkout of a commit that exists elsewhere."""
    if folder.resolve() != folder or not folder.is_dir():
        return os.path.lexists(folder)
    if not any(folder.iterdir()):
        return False
    store = _git_folder(folder)
    if not store.is_relative_to(workspace):
        return True
    with copies.copy(outer.source, folder, "kanban", beside=workspace) as copy:
        copy.take_in(store)
        if not copy.commit(target):
            return True
        if moved and not copy.refs("--contains", target, "refs/remotes"):
            return True
        if copy.tree(target, target) != copy("rev-parse", f"{target}^{{tree}}"):
            return True
        return any(_uncommitted(copy, target, target, workspace))


def _git_folder(checkout: Path) -> Path:
    pointer = checkout / ".git"
    if pointer.is_symlink() or not pointer.is_file():
        return pointer
    with pointer.open("rb") as file:
        line = os.fsdecode(file.readline(4096).partition(b"\0")[0])
    return Path(os.path.realpath(checkout / line.removeprefix("gitdir:").strip()))
