"""The one function through which every call of a verb passes."""

from collections.abc import Mapping, Sequence
from typing import Any

from crewboard.access.session import Session
from crewboard.calls.masking import Masking
from crewboard.calls.verb import Verb
from crewboard.domain.errors import Forbidden, StorageError
from crewboard.domain.text import cleaned


def invoke(verb: Verb, session: Session, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Authorise a call, mask its arguments and run the verb's body."""
    if session.actor.is_run and not verb.for_runs:
        raise Forbidden(f'Only a person may use "{verb.name}". To ask one, block your card with the question.')
    try:
        if verb.keeps_secrets:
            return verb.body(session, *cleaned(arguments, str), **cleaned(options, str))
        masking = Masking(session.current)
        arguments = cleaned(arguments, masking)
        options = cleaned(options, masking)
        positionals = verb.body.__code__.co_varnames[1 : verb.body.__code__.co_argcount]
        masking.refuse_broken({**dict(zip(positionals, arguments, strict=False)), **options})
        result = verb.body(session, *arguments, **options)
        if not (verb.reads or session.actor.is_run):
            masking.tell()
        return result
    except OSError as error:
        raise StorageError(f"{verb.name} failed: {error}") from error
