"""Keeping what a check leaves in a card's checkout out of the card's commits."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from crewboard.workspaces import erasing, folders, setup_notes
from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import Git


@contextmanager
def kept_out(source: Git, checkout: Path, run_id: int) -> Iterator[None]:
    """Clear what a check adds meanwhile. If this process is ended first, the note lets another do that."""
    note = setup_notes.read(checkout)
    before = list(setup_notes.entries(checkout, note.made))
    by_check = setup_notes.as_check_left(checkout, note)
    setup_notes.write(checkout, replace(note, checking_run=run_id, before_check=before, by_check=by_check))
    try:
        yield
    finally:
        clear(source, checkout)


def clear(source: Git, checkout: Path, until: float = math.inf) -> None:
    """Remove the files that appeared between the check's start and `until`, unless git ignores them.

    Caches stay, and are ignored from then on. The rest is not ignored, as the worker may yet write a file of that name.
    """
    note = setup_notes.read(checkout)
    if folders.is_real(checkout):
        began = setup_notes.file(checkout).stat().st_mtime_ns  # by the same coarse clock as the files' times
        after = set(setup_notes.entries(checkout, note.made))
        if (caches := _caches(after)) != note.caches:
            note.caches = caches
            setup_notes.write(checkout, note)
            setup_notes.tell_git(checkout)
        new = after.difference(note.before_check)
        if added := {name for name in new if (checkout / name).lstat().st_ctime <= until}:
            _remove_unless_ignored(source, checkout, added)
        in_caches = tuple(f"{cache}/" for cache in caches)
        times = setup_notes.times(checkout, (name for name in after if not name.startswith(in_caches)))
        written = {name for name, time in times.items() if name in added or began <= time <= until * 1e9}
        note.by_check = {name: times[name] for name in times.keys() & {*note.by_check, *written}}
    setup_notes.write(checkout, replace(note, checking_run=None, before_check=[]))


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
