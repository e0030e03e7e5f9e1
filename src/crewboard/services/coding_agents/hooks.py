"""Files at the top of a person's folder that git or a coding agent would later run, outside the sandbox."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from crewboard.profiles import presets


def names() -> list[str]:
    """Return those of every agent, as the person may use another one than the card does."""
    return [".git", *(name for preset in presets.known().values() for name in preset.hooks)]


def present(folder: Path) -> dict[str, str]:
    """Return those that the folder has, each with where it leads."""
    return {name: os.path.realpath(folder / name) for name in names() if os.path.lexists(folder / name)}


def set_aside(folder: Path, before: Mapping[str, str]) -> list[str]:
    """Rename those that are new or lead elsewhere, and return their new names."""
    renamed = []
    for name, target in present(folder).items():
        if before.get(name) != target:
            choices = (f"{name}.proposed{number or ''}" for number in count())
            free = next(choice for choice in choices if not os.path.lexists(folder / choice))
            (folder / name).rename(folder / free)
            renamed.append(free)
    return renamed
