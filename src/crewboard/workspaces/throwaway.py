"""A checkout of one commit, from which nothing is ever saved."""

from collections.abc import Mapping
from pathlib import Path

from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import Git


def check_out(source: Git, commit: str, folder: Path, objects: Path, refs: Mapping[str, str]) -> None:
    """Fill a new folder with the commit's files, and a `.git` that has `refs` and borrows `objects`."""
    folder.mkdir()
    with copies.copy(source, folder, "kanban") as copy:
        copy("read-tree", "-u", "--reset", commit)
        copy("update-ref", "--no-deref", "HEAD", commit)
        copy.borrow_refs(refs)
        copy.borrow_objects(objects)
        copy.store.rename(folder / ".git")
