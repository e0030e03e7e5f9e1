"""Declaring verbs, and finding them.

A verb is a typed function with a docstring, under `@verb`. Parameters before `*` are a command's positionals and the
rest are its flags. The docstring's first line is the summary, and its `Args:` section describes each parameter.
"""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

from crewboard.access.session import Session
from crewboard.calls.invoke import invoke
from crewboard.calls.verb import Options, Permission, Section, Verb

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[Concatenate[Session, P], R]

VERBS: dict[str, Verb] = {}
PACKAGES = ["crewboard.verbs"]  # importing one of their modules registers its verbs
_DECLARATION = re.compile(rb"\n@verb\((.*?)\ndef (\w+)", re.DOTALL)


def verb(
    name: str | None = None, *, permission: Permission, section: Section | None, **options: Unpack[Options]
) -> Callable[[Function[P, R]], Function[P, R]]:
    """Register a function as a verb. Every call of it then passes through `invoke`."""

    def register(body: Function[P, R]) -> Function[P, R]:
        declared = Verb(body, name or body.__name__.replace("_", "-"), permission, section, options)

        @wraps(body)
        def call(session: Session, /, *arguments: Any, **keywords: Any) -> Any:
            return invoke(declared, session, arguments, keywords)

        declared.function = call
        VERBS[declared.name] = declared
        return cast(Function[P, R], call)

    return register


def load() -> dict[str, Verb]:
    """Import every verb."""
    for module, _ in _modules():
        import_module(module)
    return VERBS


def load_starting_with(word: str) -> dict[str, Verb]:
    """Import the verbs whose name starts with this word, or every verb if there is none.

    Reading all the modules takes far less time than importing them, so a command starts sooner.
    """
    for module, path in _modules():
        if _may_declare(path.read_bytes(), word):
            import_module(module)
    names = (name for one in VERBS.values() if one.section for name in (one.name, *one.aliases))
    if any(name.split()[0] == word for name in names):
        return VERBS
    return load()


def _modules() -> Iterator[tuple[str, Path]]:
    for package in PACKAGES:
        folder = Path(import_module(package).__path__[0])
        for path in sorted(folder.iterdir()):
            if path.suffix == ".py" and path.stem[0].isalpha():
                yield f"{package}.{path.stem}", path


def _may_declare(source: bytes, word: str) -> bool:
    """Return whether a `@verb` in the source has the word as its function's name, or at the start of a string."""
    for found in _DECLARATION.finditer(source):
        arguments = found[1].decode()
        function = found[2].decode()
        if function.replace("_", "-") == word or f'"{word}"' in arguments or f'"{word} ' in arguments:
            return True
    return False
