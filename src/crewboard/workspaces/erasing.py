"""Erasing purged cards' files: from a board's folder, the shared store and the gateway's log."""

import json
import os
import re
import shutil
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from pathlib import Path

from crewboard.settings.home import Home
from crewboard.workspaces import temporary
from crewboard.workspaces.git import tenancy
from crewboard.workspaces.shared_stores import Store

_FILES = "files/"
_TASK_ID = re.compile(r"(?:^|/)(t_[0-9a-f]{8})")
_FOLDER_IN_STORE = re.compile(r"[^/]+/[^/]+/t_[0-9a-f]{8}(?=/)")
_TASK_ID_IN_LOG = re.compile(rb"t_[0-9a-f]{8}")


def is_purged(path: str, purged: Container[str]) -> bool:
    """Return whether a path in a board's folder or store is a purged card's, a purged log or a removed file."""
    card = _TASK_ID.search(path)
    if card and card[1] in purged:
        return True
    return path.partition(".")[0] in purged or path.rpartition("/")[0] in purged


def file_folder(key: str) -> str:
    """Return the name under which a removed file counts as purged: that of its folder, which says nothing of it."""
    return _FILES + key.rpartition("/")[0]


def from_folder(board_folder: Path, purged: Collection[str]) -> None:
    """Remove the purged tasks' files. Each is named after its task, so no list of places is needed."""
    for folder in purged:
        if folder.startswith(_FILES) and ".." not in folder:
            remove(board_folder / folder)
    for parent, folders, files in os.walk(board_folder):
        for name in (*folders, *files):
            path = Path(parent, name)
            if _TASK_ID.match(name) and is_purged(str(path.relative_to(board_folder)), purged):
                remove(path)
        folders[:] = [name for name in folders if not _TASK_ID.match(name)]


def from_lent_objects(home: Home, board: str, purged: Container[str], busy_tenants: Iterable[str | None]) -> None:
    """Remove the copies of git objects that purged worktrees borrowed. A later run fetches what it needs again.

    A tenant's unfinished cards borrow them too, so they are marked while the purged cards' state is there to name
    them, and go once those cards have ended.
    """
    tenants = tenancy.stores(home, board, None).parent
    for state in tenants.parent.glob("t_*.json"):
        if state.stem not in purged:
            continue
        objects = Path(json.loads(state.read_bytes()).get("lender", ""))
        for folder in tenants.glob("*"):
            if folder.name in objects.parts:
                (folder / "purged").touch()
    busy = {tenancy.stores(home, board, tenant) for tenant in busy_tenants}
    for mark in list(tenants.glob("*/purged")):
        if mark.parent not in busy:
            for store in set(mark.parent.iterdir()) - {mark}:
                remove(store)
            remove(mark.parent)


def remove(path: Path) -> None:
    """Remove a file or a folder. No link is followed."""
    with suppress(FileNotFoundError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        temporary.make_writable(path)
        shutil.rmtree(path)


def from_store(store: Store, board: str, purged: Container[str]) -> None:
    keys = [key for key in store.keys(board) if is_purged(key.removeprefix(f"{board}/"), purged)]
    for folder in {match[0] for match in map(_FOLDER_IN_STORE.match, keys) if match}:
        store.delete(folder)  # with the half-written files, which no listing shows
    store.remove(keys)


def from_log(log: Path, purged: Container[str]) -> None:
    """Overwrite each line that names a purged card. It keeps its length, as a gateway may be appending."""
    with suppress(FileNotFoundError), log.open("r+b") as file:
        offset = 0
        for line in file.readlines():
            if any(card.decode() in purged for card in _TASK_ID_IN_LOG.findall(line)):
                os.pwrite(file.fileno(), b"[purged]".ljust(len(line.rstrip(b"\n"))), offset)
            offset += len(line)
