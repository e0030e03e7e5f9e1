"""Providers that are down and keys that were rejected. Each pauses what depends on it, then lets one probe through."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crewboard.board import events, notices, tasks
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind, NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run

Subjects = Sequence[str]  # what one way of reaching a model depends on: its server, and its key
_PROBE_SECONDS = 60
_LONGEST_PAUSE = 300
_FORGOTTEN = 600  # a failure this long after a pause ran out is a new outage
TURN = 0.25  # the task that failed last probes last, so that one bad task cannot keep a provider paused


class Outage(NamedTuple):
    board: str
    id: str
    rejected: int
    message: str
    since: float
    failed_at: float
    until: float
    strikes: int
    task_id: str
    probe_run_id: int | None

    @property
    def reason(self) -> Reason:
        """Why a task that depends on it waits."""
        if self.rejected:
            return Reason(Code.KEY_REJECTED, error=self.message)
        if self.probe_run_id:
            return Reason(Code.PROVIDER_PROBED, error=self.message)
        return Reason(Code.PROVIDER_PAUSED, until=self.until, error=self.message)

    def __str__(self) -> str:
        return str(self.reason)


def current(tx: Tx) -> dict[str, Outage]:
    return {row[0]: Outage(tx.board, *row) for row in tx.rows(f"SELECT {', '.join(Outage._fields[1:])} FROM outages")}


def barrier(known: Mapping[str, Outage], subjects: Subjects, now: float, run_id: int | None = None) -> Outage | None:
    found = (known[subject] for subject in subjects if subject in known)
    return next((one for one in found if one.until > now and not (run_id and one.probe_run_id == run_id)), None)


def standstill(known: Mapping[str, Outage], routes: Iterable[Subjects], now: float) -> Outage | None:
    """Return the outage that ends first if every route has one, or else None."""
    barriers = [barrier(known, subjects, now) for subjects in routes]
    return min(filter(None, barriers), key=lambda one: one.until) if barriers and all(barriers) else None


def unresolved(known: Mapping[str, Outage], routes: Iterable[Subjects], now: float) -> Outage | None:
    """Return the first route's outage if every route has one, also between two pauses."""
    recent = {subject: one for subject, one in known.items() if one.rejected or now - one.until < _FORGOTTEN}
    found = [next((recent[subject] for subject in subjects if subject in recent), None) for subjects in routes]
    return found[0] if found and all(found) else None


def is_hopeless(tx: Tx, outage: Outage) -> bool:
    """Return whether it has lasted so long that its tasks go to a person."""
    lasted = outage.failed_at - outage.since
    ours = outage.board == tx.board and not outage.rejected and not outage.probe_run_id
    return ours and lasted >= tx.settings.outage_seconds


def giving_up(outage: Outage) -> Reason:
    """Return why a task is blocked once the outage is hopeless."""
    return Reason(Code.OUTAGE, seconds=outage.failed_at - outage.since, error=outage.message)


def take_probe(tx: Tx, subjects: Subjects, run_id: int) -> None:
    sql = "UPDATE outages SET until = ?, probe_run_id = ? WHERE id = ? AND until <= ?"
    tx.many(sql, [(tx.now + _PROBE_SECONDS, run_id, subject, tx.now) for subject in subjects])


def return_probe(tx: Tx, run_id: int) -> None:
    """Let another run probe the provider, since this one ended without learning anything."""
    tx.rows("UPDATE outages SET until = ?, probe_run_id = NULL WHERE probe_run_id = ? AND rejected = 0", tx.now, run_id)


def fail(tx: Tx, run: Run, subject: str, message: str, *, rejected: bool, retry_after: float | None) -> None:
    known = current(tx).get(subject)
    known = known if known and tx.now - known.until < _FORGOTTEN else None
    if known and known.until > tx.now and known.probe_run_id != run.id:  # sent before the pause began
        sql = "UPDATE outages SET until = ? WHERE id = ? AND probe_run_id IS NULL"
        tx.rows(sql, max(known.until, tx.now + _pause(tx, 0, rejected, retry_after)), subject)
        return
    strikes = known.strikes + 1 if known else 0
    until = tx.now + _pause(tx, strikes, rejected, retry_after)
    tx.rows("DELETE FROM outages WHERE id = ? OR until < ?", subject, tx.now - 86400)
    values = (subject, int(rejected), message, known.since if known else tx.now, tx.now, until, strikes, run.task_id)
    tx.rows(f"INSERT INTO outages ({', '.join(Outage._fields[1:-1])}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)
    tx.changed = True
    if known:
        return
    if rejected:
        events.record(tx, run.task_id, EventKind.KEY_REJECTED, run.id, error=message)
        cause = Reason(Code.KEY_REJECTED, error=message)
        notices.announce(tx, tasks.get(tx, run.task_id), NoticeKind.PAUSED, upward=True, text=message, cause=cause)
    else:
        events.record(tx, run.task_id, EventKind.PROVIDER_PAUSED, run.id, error=message)
        tx.rows("UPDATE runs SET began_outage = 1 WHERE id = ?", run.id)


def only_met(tx: Tx, run: Run) -> bool:
    """Return whether the run did nothing but meet an outage that was known already, and has a limit of its own."""
    began_it = tx.value("SELECT began_outage FROM runs WHERE id = ?", run.id)
    return bool(current(tx)) and not run.requests and not began_it


def _pause(tx: Tx, strikes: int, rejected: bool, retry_after: float | None) -> float:
    if rejected:
        return float(min(60 * 2 ** min(strikes, 10), 900))
    backoff = 0 if retry_after and strikes < 2 else min(2 ** min(strikes, 10), _LONGEST_PAUSE)
    return min(max(retry_after or 0, backoff), tx.settings.outage_seconds)


def recover(tx: Tx, run: Run, subjects: Subjects) -> None:
    for subject in subjects:
        if tx.rows("DELETE FROM outages WHERE id = ? AND probe_run_id = ? RETURNING 1", subject, run.id):
            events.record(tx, run.task_id, EventKind.PROVIDER_RESUMED, run.id)


def clear_hopeless(tx: Tx) -> None:
    tx.many("DELETE FROM outages WHERE id = ?", [(one.id,) for one in current(tx).values() if is_hopeless(tx, one)])
