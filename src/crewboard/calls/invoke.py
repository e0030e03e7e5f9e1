"""The one function through which every call of a verb passes: it authorises, validates, masks and records."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from crewboard.access import audit
from crewboard.access.actor import Actor, Surface
from crewboard.access.masking import Masking
from crewboard.access.session import Session
from crewboard.board.audit import CallOutcome
from crewboard.calls.parameters import positional_names
from crewboard.calls.verb import LEAST_ACCESS, Permission, Verb
from crewboard.domain import clock
from crewboard.domain.chat import Uploads
from crewboard.domain.errors import Conflict, CrewboardError, Forbidden, Invalid, NotFound, StorageError, TooLarge
from crewboard.domain.text import cleaned, phrase

LARGEST_PAGE = 1000
LONGEST_WAIT = 60
_ONE_REPLY = (Surface.HTTP, Surface.CHAT, Surface.MCP)  # they cannot stream, so a reply must be small and prompt


class _Thread(threading.local):
    caller: Actor | None = None  # the actor of the call that this thread is in


_thread = _Thread()


def invoke(verb: Verb, session: Session, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Call a verb. When one verb calls another, the surface's rules apply only to the first."""
    if _thread.caller == session.actor:
        _authorise(verb, session.actor)
        return _mask_and_run(verb, session, arguments, options)
    given = _by_name(verb, arguments, options)
    with audit.recording_refusal(session, verb.name, given), _calling(session.actor):
        _authorise(verb, session.actor)
        _check_token(verb, session.actor)
        _check_surface(verb, session.actor.surface, given)
        if _is_confined(session.actor):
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


def _authorise(verb: Verb, actor: Actor) -> None:
    if actor.is_run and not verb.for_runs:
        raise Forbidden(f'Only a person may use "{verb.name}". To ask one, block your card with the question.')
    if verb.permission is Permission.ADMIN and not actor.is_person:
        raise Forbidden(f'Only a person may use "{verb.name}".')
    actor.require(LEAST_ACCESS[verb.permission])


def _check_token(verb: Verb, actor: Actor) -> None:
    if actor.commands and verb.name not in actor.commands:
        raise Forbidden(f"This token may call only: {', '.join(actor.commands)}.")


def _check_surface(verb: Verb, surface: Surface, given: Mapping[str, Any]) -> None:
    """Refuse a verb, or an argument, that this surface does not have."""
    if surface not in verb.surfaces:
        raise Forbidden(phrase('"{name}" works only at the host\'s command line.', name=verb.name))
    if surface not in _ONE_REPLY or not verb.is_listed_on(surface):
        return
    for parameter in verb.parameters:
        value = given.get(parameter.name)
        if not value:
            continue
        if parameter.traits.names_host_file and surface is Surface.CHAT and not isinstance(value, Uploads):
            raise Forbidden(phrase("A command from chat cannot name the host's files."))
        if parameter.traits.is_page_size and value > LARGEST_PAGE:
            raise TooLarge(f"A page holds at most {LARGEST_PAGE:,}. Ask for the rest page by page.")
        if parameter.traits.is_wait and clock.seconds(value) > LONGEST_WAIT:
            raise TooLarge(f"One call waits at most {LONGEST_WAIT} s. Call again to wait longer.")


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
