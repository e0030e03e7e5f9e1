"""Recording a workspace's files as a tree. `git add` would run git in any nested repository, with its settings."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from crewboard.domain.errors import Conflict
from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import SUBMODULE, terminated
from crewboard.workspaces.git.copies import Copy, is_file


def tree(copy: Copy, commit: str, saved: str, lent: str = "") -> str:
    """Record the files as they are now, on top of `commit`, and leave the copy's index at that tree.

    Args:
        saved: The commit that the workspace was given.
        lent: The `copies.seal` of the index that it was given. While that holds, only changed files are read.
    """
    index = copy.store / "index"
    given = copy.store / copies.LENT_INDEX
    is_sealed = given.exists() and copies.seal(given) == lent
    is_untouched = is_sealed and commit == saved and index.exists() and filecmp.cmp(index, given, shallow=False)
    staged = None if is_untouched else _staged(copy)
    index.unlink(missing_ok=True)
    if is_sealed:
        shutil.copyfile(given, index)
    if not is_sealed or commit != saved:
        copy("read-tree", "--reset", commit)
    committed = _entries(copy)
    if staged is None:
        staged = committed
    if is_sealed:
        suspects = _changed_since(copy, committed, given.stat().st_mtime_ns) | (staged.keys() ^ committed.keys())
    else:
        suspects = {*committed, *staged}
    suspects -= {name for name, entry in staged.items() if entry.startswith(SUBMODULE, 2)}
    tracked = {name for name in suspects if name in staged and is_file(copy.folder / name)}
    gone = (suspects & committed.keys()) - tracked - _left_out(copy, staged, is_known=is_sealed)
    _update(copy, "--force-remove", "--stdin", lines=sorted(gone))
    # An entry that is written again loses its file's time and size, so git has to read the file.
    _update(copy, "--index-info", lines=[committed[name][2:] for name in tracked & committed.keys()])
    others = _without_caches(copy.listed("--others", "--exclude-standard"))
    copy.nested = [name.rstrip("/") for name in others if name.endswith("/")]
    present = sorted(tracked) + others
    stored = _in_stored_form(copy, present, commit, saved)
    entries = [f"{mode} {blob}\t{name}" for name, (mode, blob) in stored.items()]
    _update(copy, "--add", "--replace", "--index-info", lines=entries)
    _update(copy, "--add", "--replace", "--stdin", lines=[name for name in present if name not in stored])
    return copy.write_tree()


def _without_caches(untracked: list[str]) -> list[str]:
    """Leave out the files of each new folder that says that it is a cache, as cargo's `target` does."""
    caches = tuple(name.removesuffix("CACHEDIR.TAG") for name in untracked if name.endswith("/CACHEDIR.TAG"))
    return [name for name in untracked if not name.startswith(caches)]


def _entries(copy: Copy) -> dict[str, str]:
    """Return each path's line in the index: a letter, which is S outside a sparse checkout, then the mode."""
    return {entry.partition("\t")[2]: entry for entry in copy.listed("--stage", "-t")}


def _staged(copy: Copy) -> dict[str, str] | None:
    """Read the worker's index, which says only which names are tracked. None if it is missing or damaged."""
    if (copy.store / "index").exists():
        with suppress(Conflict):
            entries = _entries(copy)
            copy.unmerged = {name for name, entry in entries.items() if entry[0] == "M"}
            return entries
    return None


def _changed_since(copy: Copy, committed: dict[str, str], moment: int) -> set[str]:
    """Return the paths that differ from the index. Git compares whole seconds, so later ones are added to its list."""
    changed = set(copy.names("diff-files", "-z", "--name-only", "--ignore-submodules"))
    folder = os.open(copy.folder, os.O_RDONLY)
    try:
        for name in committed:
            try:
                if os.lstat(name, dir_fd=folder).st_ctime_ns >= moment:
                    changed.add(name)
            except OSError:
                changed.add(name)
    finally:
        os.close(folder)
    return changed


def _left_out(copy: Copy, staged: dict[str, str], *, is_known: bool) -> set[str]:
    """Return the paths that a sparse checkout lacks, though nobody deleted them."""
    names = {name for name, entry in staged.items() if entry[0] == "S"}
    if copy.settings.is_sparse and not is_known:
        names |= {entry[2:] for entry in copy.source.names("ls-files", "-z", "-t") if entry[0] == "S"}
    return names


def _update(copy: Copy, *options: str, lines: Sequence[str]) -> None:
    if lines:
        copy("update-index", "-z", *options, feed=terminated(lines))


def _in_stored_form(copy: Copy, names: Sequence[str], commit: str, saved: str) -> dict[str, tuple[str, str]]:
    """Find the files that a worker's git, which has no filters, checked out. They must not be encrypted twice."""
    names = [name for name in copy.filtered(names) if "\n" not in name]
    if not names:
        return {}
    blobs = copy("hash-object", "--no-filters", "--stdin-paths", feed="".join(f"./{name}\n" for name in names))
    raw = dict(zip(names, blobs.split(), strict=True))
    found: dict[str, tuple[str, str]] = {}
    for base in copy.new_commits(commit, saved)[1]:
        found |= {name: entry for name, entry in copy.files(base, names).items() if raw[name] == entry[1]}
    return found
