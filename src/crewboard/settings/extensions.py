"""Finding and loading what packages register by entry point: toolsets, model providers and chat platforms.

Every command needs some of them, and `importlib.metadata` takes longer to import than `kanban create` can spare.
So the packages' `entry_points.txt` files are read here, once in each process.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

from crewboard.domain.errors import CrewboardError, NotFound, suggestion

T = TypeVar("T")
_OWN_PACKAGE = "crewboard"


class BrokenExtension(CrewboardError):
    """Something that a package registered cannot be used."""

    code = "broken_extension"


class EntryPoint(NamedTuple):
    group: str
    name: str
    target: str  # as module:attribute
    package: str


def names(group: str) -> list[str]:
    """Return the names that are registered in a group. Nothing is imported."""
    return sorted({entry.name for entry in _entry_points() if entry.group == group})


def has_others(group: str) -> bool:
    """Say whether any package but Crewboard has registered something in a group."""
    return any(entry.group == group and entry.package != _OWN_PACKAGE for entry in _entry_points())


def resolve(target: str) -> object:
    """Import and return what `module:attribute` names."""
    module, _, attributes = target.partition(":")
    found: object = import_module(module.strip())
    for attribute in filter(None, attributes.strip().split(".")):
        found = getattr(found, attribute)
    return found


class Group(Generic[T]):
    """An entry-point group, each of whose entries is one record of the type `kind`. `noun` is for messages."""

    def __init__(self, group: str, kind: type[T], noun: str) -> None:
        self._group = group
        self._kind = kind
        self._noun = noun
        self._loaded: dict[str, T | str] = {}  # the record, or why there is none

    def names(self) -> list[str]:
        """Return every registered name, whether or not it loads."""
        return names(self._group)

    def get(self, name: str) -> T:
        """Return the record of this name. Raises NotFound or BrokenExtension."""
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        loaded = self._loaded[name]
        if isinstance(loaded, str):
            raise BrokenExtension(loaded)
        return loaded

    def working(self) -> dict[str, T]:
        """Return the records that load, by name."""
        found = {}
        for name in self.names():
            with suppress(BrokenExtension):  # whoever asks for it by name is told, and so is `doctor`
                found[name] = self.get(name)
        return found

    def problems(self) -> list[str]:
        """Return a message for each entry that does not load, or whose name another package has taken."""
        found = []
        for name in self.names():
            try:
                self.get(name)
            except BrokenExtension as error:
                found.append(str(error))
            used, *ignored = self._named(name)
            for entry in ignored:
                found.append(f"{self._describe(entry)} is ignored, because {used.package} has one of that name.")
        return found

    def _named(self, name: str) -> list[EntryPoint]:
        return [entry for entry in _entry_points() if entry.group == self._group and entry.name == name]

    def _load(self, name: str) -> T | str:
        entries = self._named(name)
        if not entries:
            known = self.names()
            raise NotFound(
                f'There is no {self._noun} "{name}".{suggestion(name, known)} There are: {", ".join(known)}.'
            )
        entry = entries[0]
        try:
            record = resolve(entry.target)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - another's code may raise anything as it is imported
            return self._broken(entry, f"{type(error).__name__}: {error}")
        if not isinstance(record, self._kind):
            return self._broken(entry, f"{entry.target} is not a {self._kind.__module__}.{self._kind.__name__}")
        if getattr(record, "name", name) != name:
            return self._broken(entry, f"{entry.target} has another name than its entry point")
        return record

    def _describe(self, entry: EntryPoint) -> str:
        return f'The {self._noun} "{entry.name}" of the package {entry.package}'

    def _broken(self, entry: EntryPoint, cause: str) -> str:
        return f"{self._describe(entry)} cannot be loaded: {cause.rstrip('.')}. Fix or uninstall that package."


@cache
def _entry_points() -> list[EntryPoint]:
    """Return the entries of all our groups. The built-in ones come first, so that no package can replace them."""
    entries: list[EntryPoint] = []
    for package, folder in _packages().items():
        path = f"{folder}/entry_points.txt"
        if not os.access(path, os.R_OK):  # most packages have none
            continue
        with open(path, "rb", buffering=0) as file:
            data = file.read()
        if b"[crewboard." in data:
            entries += _parse(data.decode(errors="replace"), package)
    return sorted(entries, key=lambda entry: entry.package != _OWN_PACKAGE)


def _packages() -> dict[str, str]:
    """Return each installed package's metadata folder. As with imports, the first on the path hides the rest."""
    found: dict[str, str] = {}
    for folder in sys.path:
        with suppress(OSError):
            for name in sorted(os.listdir(folder or ".")):
                if name.endswith((".dist-info", ".egg-info")):
                    package = name.rpartition(".")[0].partition("-")[0].lower()
                    found.setdefault(package, f"{folder or '.'}/{name}")
    return found


def _parse(text: str, package: str) -> Iterator[EntryPoint]:
    group = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            group = line.strip("[]")
        elif "=" in line and not line.startswith(("#", ";")):
            name, _, target = line.partition("=")
            without_extras = target.partition("[")[0]
            yield EntryPoint(group, name.strip().lower(), without_extras.strip(), package)
