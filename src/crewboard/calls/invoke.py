"""The one function through which every call of a verb passes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from crewboard.access.session import Session
from crewboard.calls.masking import Masking
from crewboard.domain.errors import Forbidden, StorageError
from crewboard.domain.text import cleaned

R = TypeVar("R")


class Declared(Protocol):
    name: str
    reads: bool
    keeps_secrets: bool

    @property
    def is_for_workers(self) -> bool: ...


def invoke(
    verb: Declared, body: Callable[..., R], session: Session, arguments: Sequence[Any], options: Mapping[str, Any]
) -> R:
    """Authorise a call, mask its arguments and run the verb's body."""
    if session.actor.is_run and not verb.is_for_workers:
        raise Forbidden(f'Only a person may use "{verb.name}". To ask one, block your card with the question.')
    try:
        if verb.keeps_secrets:
            return body(session, *cleaned(arguments, str), **cleaned(options, str))
        masking = Masking(session.current)
        arguments = cleaned(arguments, masking)
        options = cleaned(options, masking)
        positionals = body.__code__.co_varnames[1 : body.__code__.co_argcount]
        masking.refuse_broken({**dict(zip(positionals, arguments, strict=False)), **options})
        result = body(session, *arguments, **options)
        if not (verb.reads or session.actor.is_run):
            masking.tell()
        return result
    except OSError as error:
        raise StorageError(f"{verb.name} failed: {error}") from error
