"""The verb that changes a schedule."""

from dataclasses import replace

from crewboard.access.session import Session
from crewboard.board import events, schedules
from crewboard.board.schedules import Schedule
from crewboard.calls.parameters import ShortText
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain import cron, zones
from crewboard.domain.errors import Invalid, phrase
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Json
from crewboard.rendering import schedules as schedule_text
from crewboard.services import edit_tokens, schedule_firing, schedule_work
from crewboard.verbs.schedules import find

_EDITED = ("expression", "zone", "title", "work", "overlap")


def _columns(schedule: Schedule) -> Json:
    return {name: getattr(schedule, name) for name in _EDITED}


def state_of(schedule: Schedule) -> str:
    """Return a token that changes with each edit, and not with a firing."""
    return edit_tokens.of(_columns(schedule))


@verb("cron edit", permission=Permission.WORK, minds_tenants=True, section=Section.CREATE, render=schedule_text.added)
def edit_schedule(
    session: Session,
    name: ShortText,
    *,
    expression: str | None = None,
    tz: str | None = None,
    title: ShortText | None = None,
    body: str | None = None,
    assignee: str | None = None,
    overlap: bool = False,
    no_overlap: bool = False,
    state: str | None = None,
) -> Schedule:
    """Change when a schedule fires, or the card that it puts up. A paused one stays paused.

    Args:
        name: The schedule.
        expression: When, as for `cron add`.
        tz: The IANA time zone.
        title: The title of each card.
        body: The text of each card.
        assignee: The profile that gets each card.
        overlap: Put up a card even if the last one has not ended.
        no_overlap: Stop doing that.
        state: A token of the schedule as it was shown. The edit is refused if it has changed since.
    """
    if overlap and no_overlap:
        raise Invalid("Give --overlap or --no-overlap, not both.")
    with session.read() as tx:
        before = find(session, tx, name)
    edit_tokens.require(state, _columns(before), before.name)
    if before.once_at is not None:
        raise Invalid(phrase("A reminder is not edited. Remove it, and set another."))
    wanted = replace(before, overlap=overlap or (before.overlap and not no_overlap))
    if expression is not None:
        wanted.expression = cron.expression(expression)
    if tz is not None:
        wanted.zone = zones.name(tz or session.settings.timezone)
    if (title, body, assignee) != (None, None, None):
        wanted.title, wanted.work = schedule_work.edited(session, before, title, body=body, assignee=assignee)
    with session.write() as tx:
        schedule = find(session, tx, name)
        edit_tokens.require(state_of(before), _columns(schedule), schedule.name)
        next_at = cron.following(wanted.expression, wanted.zone, tx.now)
        if schedule.next_at and (wanted.expression, wanted.zone) != (before.expression, before.zone):
            schedules.update(tx, schedule, next_at=next_at)
        schedule_firing.withdraw(tx, schedule)
        schedules.update(tx, schedule, **_columns(wanted))
        events.record(tx, None, EventKind.SCHEDULE_EDITED, schedule=schedule.name, by=session.actor_name(tx))
    return schedule
