"""Erasing cards for good. One transaction takes the rows; `finish` takes the rest, and can be run again."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from crewboard.access.session import Session
from crewboard.board import brandings, events, schedules, tasks
from crewboard.board.connection import HOME, Tx
from crewboard.board.purging import copies, deletion, selection
from crewboard.board.schedules import Schedule
from crewboard.domain.errors import Conflict, CrewboardError, Invalid, NotFound, StorageError
from crewboard.domain.kinds import EventKind
from crewboard.domain.text import count, one_line, some
from crewboard.services import file_storage, project_caches
from crewboard.services.chat import waiting_files
from crewboard.services.coding_agents import homes
from crewboard.settings.home import DEFAULT_BOARD
from crewboard.workspaces import erasing
from crewboard.workspaces.undo import snapshots
from crewboard.workspaces.undo.snapshots import UndoStore

_SHOWN = 20


@dataclass
class Request:
    task_ids: Sequence[str]
    tenant: str | None
    older_than: float | None  # in seconds

    @property
    def whole_tenant(self) -> str | None:
        return self.tenant if self.older_than is None else None


@dataclass
class Purged:
    """What a purge erased, or would erase."""

    erased: bool
    cards: list[str]
    titles: list[str]  # of the first cards, and only while they are not erased
    readers: list[str]  # cards that stay, and lose their transcripts and logs, as they had read the others
    notes: int
    schedules: int
    still_needed: list[str]  # old enough, but an unfinished card needs them
    staying: list[str] = field(default_factory=list)  # a person's own folders and branches
    brandings: int = 0
    kept_by_undo: list[str] = field(default_factory=list)  # folders that go too, and may hold a person's only copy

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        amounts = {
            "card": len(self.cards),
            "memory note": self.notes,
            "schedule": self.schedules,
            "branding": self.brandings,
        }
        going = ", ".join(count(number, noun) for noun, number in amounts.items() if number)
        if not going:
            yield "No card, memory note or schedule matches."
        elif self.erased:
            yield f"Erased {going}."
        else:
            yield f"This would erase {going}:"
            yield from (f"  {card}  {title}" for card, title in zip(self.cards, self.titles, strict=False))
            if len(self.cards) > _SHOWN:
                yield f"  and {len(self.cards) - _SHOWN:,} more"
        if self.readers:
            yield f"These had read them. They keep their own words, but not transcripts or logs: {some(self.readers)}"
        if self.kept_by_undo and not self.erased:
            yield f"These go too. `undo` kept files there, which may be your only copies: {some(self.kept_by_undo)}"
        if self.still_needed:
            yield f"Kept, as unfinished cards need them: {some(self.still_needed)}"
        if self.staying:
            yield f"Yours, so they stay: {some(self.staying)}"
        if going:
            yield "Backups, exports, the home's removed/ folder and messages that were sent keep their copies."
        if going and not self.erased:
            yield "Nothing was erased. Add --yes to erase it. That cannot be undone."


def purge(session: Session, request: Request, *, erase: bool, expect: int | None = None) -> Purged:
    with session.write() if erase else session.read() as tx:
        going, still_needed = _select(session, tx, request)
        if expect not in (None, len(going)):
            raise Conflict(f"{count(len(going), 'card')} would go now, not {expect}. Nothing was erased. Look again.")
        tenant = request.whole_tenant
        its_schedules = [one for one in schedules.everything(tx) if tenant and _tenant(tx, one) == tenant]
        found = copies.find(tx, set(going), {schedule.name for schedule in its_schedules})
        selection.refuse_if_in_use(tx, set(going), found.readers)
        result = Purged(
            erased=erase,
            cards=going,
            titles=[] if erase else [one_line(task.title) for task in tasks.several(tx, going[:_SHOWN])],
            readers=sorted(found.readers),
            notes=deletion.count_notes(tx, tenant) if tenant else 0,
            schedules=len(its_schedules),
            still_needed=still_needed,
            staying=selection.persons_own(tx, going),
            brandings=1 if tenant and brandings.of(tx, tenant) else 0,
            kept_by_undo=[str(folder) for folder in UndoStore(session.home, session.board).kept_of(set(going))],
        )
        if erase and (going or tenant):
            # Recorded first, so that the newest event stays and no event's id is given out again.
            events.record(tx, None, EventKind.PURGED, cards=len(going), by=session.actor_name(tx))
            deletion.note_rest(tx, going, found)
            copies.erase(tx, found, set(going))
            if tenant:
                deletion.delete_tenant(tx, tenant, its_schedules)
            deletion.delete_cards(tx, going, postgres=session.in_fleet)
            deletion.unname_run_counts(tx)
    if erase:
        try:
            finish(session)
            project_caches.collect(session)  # they may hold packages that were built from a purged card's code
        except (CrewboardError, OSError) as error:
            advice = "The cards are off the board, but not yet off the disk. Run the same purge again."
            raise StorageError(f"{error} {advice}") from error
    return result


def _select(session: Session, tx: Tx, request: Request) -> tuple[list[str], list[str]]:
    """Return the cards to erase, and those that are old enough but still needed."""
    still_needed: list[str] = []
    if request.older_than is not None:
        chosen, still_needed = selection.ended_before(tx, tx.now - request.older_than, request.tenant)
    elif request.tenant:
        chosen = selection.of_tenant(tx, request.tenant)
    else:
        gone = deletion.names(tx)
        typed = [one for one in request.task_ids if not _is_gone(tx, one, gone)]
        chosen = [task.id for task in session.cards(tx, typed)]
    return selection.with_parts(tx, chosen), still_needed


def _is_gone(tx: Tx, typed: str, gone: set[str]) -> bool:
    """Return whether the id is a purged card's. Its start never comes to mean another card when a purge is repeated."""
    start = "t_" + typed.strip().lower().removeprefix("t_")
    if start in gone:
        return True
    if start == "t_" or not any(name.startswith(start) for name in gone):
        return False
    with suppress(NotFound):
        raise Invalid(f"{start} could be {tasks.find(tx, typed).id} or a purged card. Give more of the id.")
    return True


def _tenant(tx: Tx, schedule: Schedule) -> str | None:
    """Release 0.1 did not note a tenant that only a scheduled workflow's text names."""
    if schedule.tenant or not schedule.last_task_id:
        return schedule.tenant
    return tasks.get(tx, schedule.last_task_id).tenant


def finish(session: Session) -> None:
    """Erase this host's copies of what has been purged, and finish any purge that was cut short."""
    with session.read() as tx:
        pending = deletion.pending(tx)
    purged = erase_local_copies(session)
    if not pending:
        return
    replies = {name.removeprefix(deletion.REPLY) for name in pending}
    with session.home_write() as tx:
        has_messages = copies.erase_messages(tx, replies, pending)
    waiting_files.sweep(session)
    databases = {session.board}
    if has_messages:
        databases |= {HOME, DEFAULT_BOARD}  # the default board's free space may still hold the inbox of release 0.1
    for board in databases:
        with closing(session.catalog.open(board)) as connection:
            connection.compact()
    store = file_storage.agreed_store(session)
    if store:
        erasing.from_store(store, session.board, purged)
    with session.write() as tx:
        deletion.mark_finished(tx, pending)


def erase_local_copies(session: Session) -> set[str]:
    """Erase the files that this host has of purged cards. Return all that has been purged."""
    with session.read() as tx:
        purged = deletion.names(tx)
    if not purged:
        return purged
    with snapshots.locked(session.home, alone=True):
        UndoStore(session.home, session.board).erase(purged)
    with session.read() as tx:
        busy_tenants = selection.tenants_with_open_worktrees(tx)
    erasing.from_lent_objects(session.home, session.board, purged, busy_tenants)
    homes.erase(session, purged)
    erasing.from_folder(session.home.boards / session.board, purged)
    for log in session.home.path.glob(f"{session.home.gateway_log.name}*"):
        erasing.from_log(log, purged)
    return purged
