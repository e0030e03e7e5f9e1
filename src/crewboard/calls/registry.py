"""Declaring verbs, and finding them.

A verb is a typed function with a docstring, under `@verb`. Parameters before `*` are a command's positionals and the
rest are its flags. The docstring's first line is the summary, and its `Args:` section describes each parameter.
"""

import os
from collections.abc import Callable, Iterator
from functools import wraps
from importlib import import_module
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

from crewboard.access.session import Session
from crewboard.calls.invoke import invoke
from crewboard.calls.verb import Options, Permission, Section, Verb

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[Concatenate[Session, P], R]

VERBS: dict[str, Verb] = {}
PACKAGES = ["crewboard.verbs"]  # importing one of their modules registers its verbs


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
    A module that is named after the word is read first, and a verb whose whole name is the word ends the search.
    """
    for module, path in sorted(_modules(), key=lambda found: f".{word}" not in found[0]):
        with open(path, "rb", buffering=0) as file:
            source = file.read()
        if _may_declare(source, word):
            import_module(module)
        if word in VERBS and VERBS[word].section:
            return VERBS
    names = (name for one in VERBS.values() if one.section for name in (one.name, *one.aliases))
    if any(name.split()[0] == word for name in names):
        return VERBS
    return load()


def _modules() -> Iterator[tuple[str, str]]:
    for package in PACKAGES:
        folder = import_module(package).__path__[0]
        for name in sorted(os.listdir(folder)):
            if name.endswith(".py") and name[0].isalpha():
                yield f"{package}.{name.removesuffix('.py')}", f"{folder}/{name}"


def _may_declare(source: bytes, word: str) -> bool:
    """Return whether a `@verb` in the source has the word as its function's name, or at the start of a string."""
    for declaration in source.decode().split("\n@verb(")[1:]:
        arguments, _, definition = declaration.partition("\ndef ")
        function = definition.partition("(")[0]
        if function.replace("_", "-") == word or f'"{word}"' in arguments or f'"{word} ' in arguments:
            return True
    return False
