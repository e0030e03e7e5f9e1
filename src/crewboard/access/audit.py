"""Recording a call: on its board in the transaction of its change, or else in the home's own tables."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from crewboard.access.actor import Actor
from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import audit
from crewboard.board.audit import AuditEntry, CallOutcome
from crewboard.board.connection import Tx
from crewboard.domain.errors import CrewboardError, Forbidden, NeedsPerson
from crewboard.domain.text import cleaned, one_line

_MOST_TASKS = 20  # named in one entry
_TASK_ID = re.compile(r"t_[0-9a-f]{8}")


def _entry(tx: Tx, actor: Actor, verb: str, subject: str, outcome: CallOutcome = CallOutcome.DONE) -> AuditEntry:
    name = cleaned(one_line(actor.name), str)
    return AuditEntry(tx.now, actor.kind, name, actor.run_id, actor.surface, verb, outcome, tx.board, subject)


def record(tx: Tx, actor: Actor, verb: str, subject: str) -> None:
    """Record a change that the board makes by itself, in that change's transaction."""
    audit.add(tx, _entry(tx, actor, verb, subject))


def task_ids(values: Iterable[object]) -> list[str]:
    """Return those of a call's arguments that are whole task ids."""
    found: list[str] = []
    for value in values:
        items = value if isinstance(value, list | tuple) else [value]
        found += [item for item in items if isinstance(item, str) and _TASK_ID.fullmatch(item)]
    return found


def as_subject(ids: Iterable[str]) -> str:
    """Return the first ids, each once, as one text."""
    distinct = list(dict.fromkeys(ids))
    more = ["…"] if len(distinct) > _MOST_TASKS else []
    return " ".join(distinct[:_MOST_TASKS] + more)


def record_in_home(session: Session, verb: str, subject: str, outcome: CallOutcome) -> None:
    """Record administration or a refusal. If that cannot be done, say so: the call may be what repairs the home."""
    try:
        subject = one_line(cleaned(subject, session.current.mask), 500)
        with session.home_write() as tx:
            made = _entry(tx, session.actor, verb, subject, outcome)
            made.board = session.board
            audit.add(tx, made)
        session.rest_home()  # such calls are rare, and a server has only so many connections
    except (CrewboardError, OSError) as error:
        if outcome is not CallOutcome.FAILED:  # that call's own error most likely says the same
            remark(f'"{verb}" is missing from the audit record. {error}')


@contextmanager
def recording_refusal(session: Session, verb: str, given: Mapping[str, object]) -> Iterator[None]:
    """Record the call as refused if the block raises `Forbidden`."""
    try:
        yield
    except Forbidden:
        record_in_home(session, verb, as_subject(task_ids(given.values())), CallOutcome.REFUSED)
        raise


class BoardCall:
    """A call that may change a board. It gets one entry, which commits with its first write."""

    def __init__(self, session: Session, verb: str, named_tasks: list[str]) -> None:
        self._session = session
        self._verb = verb
        self._tasks = named_tasks
        self._entry: AuditEntry | None = None
        self._entry_id = 0

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Record the writes of the block, which may be part of a transaction that is already open."""
        if self._session.is_writing:
            with self._session.read() as tx, self._around_write(tx):
                yield
            return
        try:
            with self._session.hooked(self._around_write):
                yield
        except NeedsPerson:
            raise
        except Exception:
            self._note_failure()
            raise

    @contextmanager
    def _around_write(self, tx: Tx) -> Iterator[None]:
        events_before = len(tx.with_events)
        yield
        self._tasks += tx.with_events[events_before:]
        self._tasks += [run.task_id for run in tx.stopped]
        subject = as_subject(self._tasks)
        if self._entry:
            self._entry.subject = subject
            if audit.amend(tx, self._entry_id, self._entry):
                return
        self._entry = _entry(tx, self._session.actor, self._verb, subject)
        self._entry_id = audit.add(tx, self._entry)

    def _note_failure(self) -> None:
        """Mark the entry of a call that failed after it had changed something."""
        if self._entry:
            self._entry.outcome = CallOutcome.FAILED
            with suppress(CrewboardError), self._session.unfenced() as tx:  # the call's own error says more
                audit.amend(tx, self._entry_id, self._entry)
