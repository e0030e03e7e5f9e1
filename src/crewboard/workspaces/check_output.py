"""Keeping what a check leaves in a card's checkout out of the card's commits."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from crewboard.workspaces import erasing, setup_notes
from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import Git


@contextmanager
def kept_out(source: Git, checkout: Path) -> Iterator[None]:
    """Remove the files that appear meanwhile, unless git ignores them. Caches stay, and are ignored from then on.

    The rest is removed and not ignored, because the worker's next run may write a file of the same name.
    """
    note = setup_notes.read(checkout)
    before = set(setup_notes.entries(checkout, note.made))
    try:
        yield
    finally:
        after = set(setup_notes.entries(checkout, note.made))
        if (caches := _caches(after)) != note.caches:
            setup_notes.write(checkout, replace(note, caches=caches))
            setup_notes.tell_git(checkout)
        if added := after - before:
            _remove_unless_ignored(source, checkout, added)


def _caches(paths: Collection[str]) -> list[str]:
    """Return the folders that say that they are caches. The worker's own runs of the tests make them too."""
    tagged = {path.removesuffix("/CACHEDIR.TAG") for path in paths if path.endswith("/CACHEDIR.TAG")}
    return sorted(tagged | {path for path in paths if path.rpartition("/")[2] == "__pycache__"})


def _remove_unless_ignored(source: Git, checkout: Path, added: set[str]) -> None:
    with copies.copy(source, checkout, "kanban") as copy:
        seen_by_git = {name.rstrip("/") for name in copy.listed("--others", "--exclude-standard")}
    for name in added & seen_by_git:
        erasing.remove(checkout / name)
    for name in sorted(added, reverse=True):
        with suppress(OSError):
            (checkout / name).rmdir()
