"""The one function through which every call of a verb passes: it authorises, validates, masks and records."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from crewboard.access import audit
from crewboard.access.actor import Actor, Surface
from crewboard.access.secret_arguments import Masking
from crewboard.access.session import Session
from crewboard.board.audit import CallOutcome
from crewboard.calls import permissions
from crewboard.calls.parameters import positional_names
from crewboard.calls.verb import Permission, Verb
from crewboard.domain.errors import Conflict, CrewboardError, Forbidden, Invalid, NotFound, StorageError
from crewboard.domain.text import cleaned


class _Thread(threading.local):
    caller: Actor | None = None  # the actor of the call that this thread is in


_thread = _Thread()


def invoke(verb: Verb, session: Session, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Call a verb. When one verb calls another, the surface's rules apply only to the first."""
    actor = session.actor
    if _thread.caller == actor:
        permissions.authorise(verb, actor)
        return _mask_and_run(verb, session, arguments, options)
    given = _by_name(verb, arguments, options)
    with audit.recording_refusal(session, verb.name, given), _calling(actor):
        permissions.authorise(verb, actor)
        permissions.check_token(verb, actor)
        permissions.check_surface(verb, actor.surface, given)
        if _is_confined(actor):
            return _run_confined(verb, session, given)
        return _mask_and_run(verb, session, arguments, options)


def _is_confined(actor: Actor) -> bool:
    return actor.surface is Surface.CHAT or bool(actor.tenants) or not actor.has("admin")


def _run_confined(verb: Verb, session: Session, given: dict[str, Any]) -> Any:
    from crewboard.calls.confining import confined, without_tokens
    from crewboard.calls.foreign_ids import ForeignIds

    hide = ForeignIds(session, str(given)).hide if session.actor.tenants else lambda value: value
    try:
        return hide(without_tokens(_mask_and_run(verb, session, (), confined(verb, session.actor, given))))
    except CrewboardError as error:
        error.args = hide(error.args)
        raise


@contextmanager
def _calling(actor: Actor) -> Iterator[None]:
    before = _thread.caller
    _thread.caller = actor
    try:
        yield
    finally:
        _thread.caller = before


def _by_name(verb: Verb, arguments: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
    return {**dict(zip(positional_names(verb.body), arguments, strict=False)), **options}


def _mask_and_run(verb: Verb, session: Session, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    try:
        if verb.keeps_secrets:  # nor does it need the settings, which may be broken
            return _run_and_record(verb, session, cleaned(arguments, str), cleaned(options, str))
        masking = Masking(session.current)
        arguments = cleaned(arguments, masking)
        options = cleaned(options, masking)
        masking.refuse_broken(_by_name(verb, arguments, options))
        result = _run_and_record(verb, session, arguments, options)
    except OSError as error:
        raise StorageError(f"{verb.name} failed: {error}") from error
    if not verb.reads and not session.actor.is_run:
        masking.tell()
    return result


def _run_and_record(verb: Verb, session: Session, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    run = partial(verb.body, session, *arguments, **options)
    if verb.reads:
        return run()
    given = _by_name(verb, arguments, options)
    if verb.permission is Permission.ADMIN:
        return _administer(verb, session, run, given)
    with audit.BoardCall(session, verb.name, audit.task_ids(given.values())).recording():
        return run()


def _administer(verb: Verb, session: Session, run: Callable[[], Any], given: Mapping[str, Any]) -> Any:
    """Run a verb of administration, and record it in the home."""
    subject = verb.audit_subject(given)
    if subject is None:
        return run()
    if verb.serves:
        audit.record_in_home(session, verb.name, subject, CallOutcome.STARTED)
        return run()
    try:
        result = run()
    except (Invalid, NotFound, Conflict, Forbidden):  # it was turned down, and changed nothing
        raise
    except BaseException:
        audit.record_in_home(session, verb.name, "", CallOutcome.FAILED)
        raise
    audit.record_in_home(session, verb.name, subject, CallOutcome.DONE)
    return result
