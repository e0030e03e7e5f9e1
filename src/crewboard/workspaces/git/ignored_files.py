"""The files that only a workspace has, because git ignores them. The copy's index must hold the workspace's work."""

import filecmp
import os
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from crewboard.workspaces import setup_notes
from crewboard.workspaces.git.commands import shown
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.worktree_states import State
from crewboard.workspaces.rebuilt import is_rebuilt

# What tools write by themselves, with no tag that says so.
_BY_TOOLS = re.compile(
    r"(^|/)(\.(cache|coverage(\.[^/]*)?|eslintcache|gradle|hypothesis|nox|nyc_output|tox|DS_Store)"
    r"|[^/]*\.(egg-info|pyc|tsbuildinfo))(/|$)"
)
_MOST_OF_A_FOLDER = 10


def own(copy: Copy) -> Iterator[str]:
    """Yield the ignored files that exist only in the workspace, apart from caches and installed packages."""
    made = set([] if copy.is_submodule else setup_notes.read(copy.folder).made)
    for name in _outermost(copy, made):
        yield from _own_under(copy, name, made)


def note_new(copy: Copy, now: State) -> None:
    """Add a remark that names the ignored files which the worker has made, unless an earlier one did."""
    names = [name for name in _made_by_worker(copy) if name not in now.ignored]
    if names:
        now.ignored += names
        now.remarks.append(
            f"Git ignores these new files, so they are not on the card's branch: {shown(names)}. "
            f"They are only in {copy.folder}\n"
            "If the work needs one, allow it in your repository with git config --add kanban.allow PATH. "
            "Then have the worker add it with git add --force."
        )


def _made_by_worker(copy: Copy) -> Iterator[str]:
    """Yield the ignored files that no tool, set-up or check made. A folder stands for its files if they are many."""
    note = setup_notes.read(copy.folder)
    skipped = set(note.paths)
    by_check = setup_notes.as_check_left(copy.folder, note)
    for name in _outermost(copy, skipped):
        if _BY_TOOLS.search(name):
            continue
        found = (one for one in _own_under(copy, name, skipped) if not (one in by_check or _BY_TOOLS.search(one)))
        some = list(islice(found, _MOST_OF_A_FOLDER + 1))
        yield from [f"{name}/"] if len(some) > _MOST_OF_A_FOLDER else some


def _outermost(copy: Copy, skipped: Collection[str]) -> Iterator[str]:
    """Yield the files and whole folders that the index lacks. Git enters no such folder, so this is quick."""
    for entry in copy.listed("--others", "--directory"):
        name = entry.rstrip("/")
        above = map(str, PurePosixPath(name).parents[:-1])
        is_skipped = any(folder in skipped or is_rebuilt(copy.folder / folder, copy.folder) for folder in above)
        if not is_skipped and name not in copy.nested:
            yield name


def _own_under(copy: Copy, top: str, skipped: Collection[str]) -> Iterator[str]:
    """Yield the files at or under `top` that the user's checkout lacks. A repository or a closed folder is one."""
    queue = [top]
    for name in queue:
        path = copy.folder / name
        if name in skipped or is_rebuilt(path, copy.folder):
            continue
        if _can_enter(path):
            queue += [f"{name}/{inner}" for inner in sorted(os.listdir(path))]
        elif not (_is_channel(path) or _is_same(path, copy.source.folder / name)):
            yield name


def _can_enter(path: Path) -> bool:
    is_folder = os.path.isdir(path) and not path.is_symlink()
    return is_folder and os.access(path, os.R_OK | os.X_OK) and not os.path.lexists(path / ".git")


def _is_channel(path: Path) -> bool:
    """Return whether this is a socket or a pipe, which holds nothing."""
    return not path.is_symlink() and (path.is_socket() or path.is_fifo())


def _is_same(ours: Path, users: Path) -> bool:
    try:
        return users.is_file() and ours.is_file() and filecmp.cmp(users, ours, shallow=False)
    except OSError:
        return False
