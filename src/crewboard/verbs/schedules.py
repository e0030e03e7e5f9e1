"""Verbs about schedules. Of all workers only a chat's own turn has them, and only for that chat."""

import re
import unicodedata
from functools import partial
from itertools import chain, count, islice, pairwise
from typing import Unpack

from crewboard.access.session import Session
from crewboard.board import events, notices, past, schedules, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.schedules import ONCE, LastCard, Schedule
from crewboard.calls.derived_flags import takes_options
from crewboard.calls.parameters import ShortText, WorkflowValues
from crewboard.calls.registry import verb
from crewboard.calls.verb import FileFlag, Permission, Section
from crewboard.domain import clock, cron, zones
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, suggestion
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Json, Task
from crewboard.domain.states import BlockKind, Ending, Status
from crewboard.domain.text import phrase, slug
from crewboard.rendering import schedules as schedule_text
from crewboard.services import schedule_firing, schedule_work, workflow_files
from crewboard.services.task_options import REPEATABLE
from crewboard.services.task_spec import TaskOptions
from crewboard.settings.platforms import PLATFORMS
from crewboard.verbs import subscriptions

_TIMES_CHECKED = 100


@verb(
    "cron add",
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    rank=4,
    render=schedule_text.added,
    file_flag=FileFlag("workflow", "A workflow file, which is read now.", workflow_files.read),
)
@takes_options(REPEATABLE)
def add_schedule(
    session: Session,
    /,
    expression: str,
    title: ShortText = "",
    *,
    workflow: str | None = None,
    values: WorkflowValues = (),
    tz: str | None = None,
    name: str | None = None,
    ask: bool = False,
    overlap: bool = False,
    platform: str | None = None,
    chat_id: str | None = None,
    thread_id: str | None = None,
    **options: Unpack[TaskOptions],
) -> Schedule:
    """Put up a card or workflow again and again, on a schedule. A card with no assignee goes to the orchestrator.

    Args:
        expression: When: five cron fields, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly, @yearly.
            Or words, such as "every weekday at 9:00".
        title: The title of each card. A workflow has its own.
        workflow: A workflow's text, to create each time in place of one card.
        values: A parameter of the workflow, as name=value.
        tz: The IANA time zone, such as Europe/Berlin. Otherwise the setting timezone, or this machine's.
        name: What to call the schedule. Otherwise it is named after the title.
        ask: At each time only ask in the chat, and start when someone there says GO.
        overlap: Put up a card even if the last one has not ended.
        platform: The platform of the chat that hears about its cards.
        chat_id: That chat.
        thread_id: A thread of that chat.
    """
    expression = cron.expression(expression)
    zone = zones.name(tz or session.settings.timezone)
    name = name and _name(name)
    chat = chat_to_tell(session, platform, chat_id, thread_id)
    if ask and (not chat or not PLATFORMS.get(chat.platform).receives):
        raise Invalid(
            phrase("--ask needs a chat that can answer. Add the schedule from one, or give --platform and --chat-id.")
        )
    first = cron.following(expression, zone, clock.now())
    if workflow is not None:
        title, work = schedule_work.of_workflow(session, workflow, values, title, options)
    elif values:
        raise Invalid("--set goes with a workflow. Name its file with -f.")
    else:
        title, work = schedule_work.of_task(session, title, options)
    columns: Json = {"expression": expression, "zone": zone, "title": title, "work": work}
    columns |= {"ask": ask, "overlap": overlap, **(chat or Address("", ""))._asdict()}
    return store(session, name, columns, first)


def chat_to_tell(session: Session, platform: str | None, chat_id: str | None, thread_id: str | None) -> Address | None:
    """Return the chat of a new schedule. A run's is the one that it answers, whichever it names."""
    with session.read() as tx:
        chat = _own_chat(session, tx)
    if not chat and (platform or chat_id or thread_id):
        return subscriptions.address(platform, chat_id, thread_id)
    return chat


def store(session: Session, name: str | None, columns: Json, first_time: float) -> Schedule:
    """Add the schedule, or return the one that is just like it."""
    with session.write() as tx:
        present = schedules.everything(tx)
        for one in present:
            if name in (None, one.short_name) and columns.items() <= vars(one).items():
                return one
        if session.actor.is_run:
            _check_agent_limits(session, tx, columns["expression"], columns["zone"], columns["overlap"])
        if len(present) >= tx.settings.max_schedules:
            raise TooLarge(
                phrase(
                    "A board has at most {most} schedules (setting max_schedules). Remove one first.", most=len(present)
                )
            )
        named_after = "reminder" if columns["expression"] == ONCE else columns["title"]
        tenant = schedules.tenant_of(columns["work"])
        if tenant and (session.actor.tenants or session.actor.is_run):  # who must not learn of others' names
            own = {one.short_name for one in present if one.tenant == tenant}
            name = f"{tenant}/{_free_name(name, named_after, own)}"
        else:
            name = _free_name(name, named_after, {one.name for one in present})
        by = session.actor_name(tx)
        events.record(tx, None, EventKind.SCHEDULE_ADDED, schedule=name, by=by)
        return schedules.add(tx, name=name, created_by=by, next_at=first_time, **columns)


def _check_agent_limits(session: Session, tx: Tx, expression: str, zone: str, overlap: bool) -> None:
    """Refuse an agent's schedule that would fire too often, or be one too many for its chat."""
    least = tx.settings.agent_schedule_seconds
    times = () if expression == ONCE else islice(cron.times(expression, zone, tx.now), _TIMES_CHECKED)
    if overlap or any(later - earlier < least for earlier, later in pairwise(times)):
        raise Forbidden(
            f"An agent's schedule may not overlap, or fire more often than every {clock.span(least)} "
            "(setting agent_schedule_seconds). A person can add it with /kanban cron add."
        )
    most = tx.settings.agent_schedules
    chat = _own_chat(session, tx)
    if chat and len(schedules.of_chat(tx, chat)) >= most:
        raise Forbidden(f"An agent may give a chat at most {most} schedules (setting agent_schedules). Remove one.")


def _name(typed: str) -> str:
    return slug(unicodedata.normalize("NFKC", typed), "schedule")


def _free_name(name: str | None, title: str, taken: set[str]) -> str:
    """Return the name that was asked for, or else an unused one made from the title."""
    if name in taken:
        raise Conflict(
            phrase('There is a schedule "{name}" already. Choose another name, or remove that one first.', name=name)
        )
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower())[:3])
    stem = name or words.encode()[:30].decode(errors="ignore").rstrip("-") or "schedule"
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _own_chat(session: Session, tx: Tx) -> Address | None:
    """Return the chat that a run answers, or None for a person.

    Other runs read text that nobody vouches for, so they are refused.
    """
    own = session.own_card(tx)
    if not own:
        return None
    chat = notices.chat_of_turn(tx, own)
    if not chat:
        raise Forbidden(
            "Only a person, or the agent that answers their chat, has schedules. Ask by blocking your card."
        )
    return chat


def _visible(session: Session, tx: Tx) -> list[Schedule]:
    chat = _own_chat(session, tx)
    if not chat:
        return [one for one in schedules.everything(tx) if session.actor.sees(one.tenant)]
    tenant = session.card(tx, None).tenant
    return [one for one in schedules.of_chat(tx, chat) if one.tenant == tenant]


def find(session: Session, tx: Tx, typed: str) -> Schedule:
    """Return the schedule of this name. Its TENANT/ may be left out, where no other has the rest."""
    known = {one.name: one for one in _visible(session, tx)}
    tenant, slash, short = typed.strip().rpartition("/")
    name = tenant + slash + _name(short)
    alike = [one for one in known.values() if one.short_name == name]
    if len(alike) == 1:
        return alike[0]
    if name not in known:
        raise NotFound(
            phrase(
                'There is no schedule "{name}".{hint} `kanban cron list` shows them.',
                name=name,
                hint=suggestion(name, known),
            )
        )
    return known[name]


@verb(
    "cron list",
    permission=Permission.READ,
    for_runs=True,
    section=Section.CREATE,
    aliases=["cron ls"],
    render=schedule_text.listing,
)
def list_schedules(session: Session) -> list[Schedule]:
    """List the schedules, with their next times and how each last went."""
    with session.read() as tx:
        found = _visible(session, tx)
        for schedule in found:
            if schedule.last_task_id:
                last = tasks.get(tx, schedule.last_task_id)
                schedule.nothing_to_report = last.ending is Ending.SUCCEEDED and past.is_silent(tx, last)
                schedule.last_card = _last_card(tx, last)
    return found


def _last_card(tx: Tx, task: Task) -> LastCard:
    """Say where a scheduled card stands. A goal has failed or is stuck if one of its subtasks is."""
    stuck = task if task.status is Status.BLOCKED else None
    if not stuck and not task.ending:
        stuck = task_trees.worst_blocked(tx, task.id)
    if not stuck:
        return LastCard(task.status, task.ending)
    return LastCard(Status.BLOCKED, None, stuck.block_kind is BlockKind.GAVE_UP, stuck.why_blocked)


@verb(
    "cron rm",
    permission=Permission.WORK,
    minds_tenants=True,
    for_runs=True,
    section=Section.CREATE,
    aliases=["cron remove"],
    render=partial(schedule_text.changed, "Removed"),
)
def remove_schedule(session: Session, name: ShortText) -> Schedule:
    """Remove a schedule. The cards that it has put up stay.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule = find(session, tx, name)
        schedule_firing.withdraw(tx, schedule)
        schedules.remove(tx, schedule)
        events.record(tx, None, EventKind.SCHEDULE_REMOVED, schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb(
    "cron pause",
    permission=Permission.WORK,
    minds_tenants=True,
    section=Section.CREATE,
    render=partial(schedule_text.changed, "Paused"),
)
def pause_schedule(session: Session, name: ShortText) -> Schedule:
    """Stop a schedule from firing, and withdraw its ask.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule = find(session, tx, name)
        schedules.update(tx, schedule, next_at=None)
        schedule_firing.withdraw(tx, schedule)
        events.record(tx, None, EventKind.SCHEDULE_PAUSED, schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb(
    "cron resume", permission=Permission.WORK, minds_tenants=True, section=Section.CREATE, render=schedule_text.resumed
)
def resume_schedule(session: Session, name: ShortText) -> Schedule:
    """Let a paused schedule fire again, from its next time on.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule = find(session, tx, name)
        if schedule.next_at is None:
            next_at = schedule.once_at or cron.following(schedule.expression, schedule.zone, tx.now)
            schedules.update(tx, schedule, next_at=next_at)
            events.record(tx, None, EventKind.SCHEDULE_RESUMED, schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb("cron run", permission=Permission.WORK, minds_tenants=True, section=Section.CREATE, render=schedule_text.fired)
def run_schedule(session: Session, name: ShortText) -> Schedule:
    """Fire a schedule now: put up its card, or ask if it asks. Its next time stays, but a reminder is used up.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule = find(session, tx, name)
        schedule_firing.fire(session, tx, schedule)
    return schedule
