"""Files in a person's folder that git, an editor or a coding agent would later run, outside the sandbox."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from crewboard.profiles import presets

_PACKAGES = "node_modules"  # many packages ship such files, and an agent must be able to install them again


def present(folder: Path, *, unlock: bool = False) -> Iterator[Path]:
    """Yield the outermost hooks at any depth. With `unlock`, a folder cannot hide one by its mode."""
    names = presets.hooks()
    folders = [folder]
    for one in folders:
        with suppress(OSError):  # another user's, or gone
            if unlock:
                _unlock(one, os.R_OK | os.X_OK)
            for entry in list(os.scandir(one)):
                if entry.name.casefold() in names:
                    yield Path(entry)
                elif entry.name != _PACKAGES and entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))


def identity(hook: Path) -> str:
    """Return what tells a hook from one that has taken its place, also after its folder was moved."""
    try:
        return str(hook.stat().st_ino)  # a device's number may change when the machine restarts
    except OSError:
        return f"a link to {os.path.realpath(hook)}"


def to_keep_fixed(folder: Path, found: Collection[Path]) -> list[Path]:
    """Return these hooks' real paths in the folder, and those that links among their files lead to."""
    inside = (Path(parent, name) for hook in found for parent, subs, files in os.walk(hook) for name in subs + files)
    real = {Path(os.path.realpath(path)) for path in (*found, *filter(os.path.islink, inside))}
    return sorted(path for path in real if folder in path.parents and real.isdisjoint(path.parents))


def set_aside(folder: Path, known: Collection[str]) -> list[str]:
    """Rename the hooks whose identity is not among `known`, and return their new paths from the folder."""
    renamed = []
    for hook in present(folder, unlock=True):
        if identity(hook) not in known:
            choices = (hook.with_name(f"{hook.name}.proposed{number or ''}") for number in count())
            free = next(choice for choice in choices if not os.path.lexists(choice))
            with suppress(PermissionError):  # in another user's folder, where the agent could not write either
                _unlock(hook.parent, os.W_OK)
                renamed.append(str(hook.rename(free).relative_to(folder)))
    return sorted(renamed)


def _unlock(folder: Path, needed: int) -> None:
    if not os.access(folder, needed):
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
