"""The verbs as methods. Type checkers and editors read `methods.pyi`, which `make docs` writes."""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, get_origin

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls import remote
from crewboard.calls.verb import Verb
from crewboard.runs.sessions import BoardSession

P = ParamSpec("P")
T = TypeVar("T")


class VerbMethods(BoardSession):
    """A session with a method for each verb."""


def by_method_name() -> dict[str, Verb]:
    """Return the verbs that Python is offered: `cron add` is `cron_add`."""
    return {re.sub("[ -]", "_", name): verb for name, verb in remote.offered(Surface.PYTHON).items()}


def is_collected(verb: Verb) -> bool:
    """Return whether the verb yields items that end, which its method returns as a list."""
    return get_origin(verb.returns) is Iterator and not verb.streams


def collected(verb: Callable[Concatenate[Session, P], Iterator[T]]) -> Callable[Concatenate[Session, P], list[T]]:
    @wraps(verb)
    def collect(session: Session, /, *arguments: Any, **options: Any) -> list[T]:
        return list(verb(session, *arguments, **options))

    return collect


def _add_methods() -> None:
    for name, verb in by_method_name().items():
        setattr(VerbMethods, name, collected(verb.function) if is_collected(verb) else verb.function)


_add_methods()
