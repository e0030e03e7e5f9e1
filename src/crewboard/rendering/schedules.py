"""Schedules as text."""

from collections.abc import Iterator, Sequence

from crewboard.board.schedules import Schedule
from crewboard.domain import cron
from crewboard.domain.text import phrase
from crewboard.rendering.style import Style, line


def upcoming(schedule: Schedule) -> str:
    return phrase("paused") if schedule.next_at is None else cron.shown(schedule.next_at, schedule.zone)


def outcome(schedule: Schedule) -> str:
    """Say how its last firing went."""
    if schedule.last_firing == "started" and schedule.nothing_to_report:
        return phrase("started {task}, which had nothing to report", task=schedule.last_task_id)
    card = schedule.last_card
    if schedule.last_firing == "started" and card and card.reason:
        if card.has_failed:
            return phrase("{task} failed: {reason}", task=schedule.last_task_id, reason=line(str(card.reason)))
        return phrase("{task} is blocked: {reason}", task=schedule.last_task_id, reason=line(str(card.reason)))
    phrases = {
        "started": phrase("started {task}", task=schedule.last_task_id),
        "asked": phrase("asked, and waits for GO"),
        "withdrawn": phrase("asked, and was paused"),
    }
    return phrases.get(schedule.last_firing or "") or f"{schedule.last_firing}. {line(schedule.last_reason or '')}"


def _described(schedule: Schedule, style: Style) -> Iterator[str]:
    yield f"{style(schedule.name, 'strong')}  {line(schedule.title)}"
    overlap = phrase(", even if the last card has not ended") if schedule.overlap else ""
    yield phrase(
        "  when  {expression} ({zone}){overlap}", expression=schedule.expression, zone=schedule.zone, overlap=overlap
    )
    yield phrase("  next  {time}", time=upcoming(schedule))
    if schedule.chat:
        yield f"  {'asks' if schedule.ask else 'chat'}  {line(str(schedule.chat))}"
    elif schedule.is_plain_reminder:
        yield phrase("  chat  none, so it puts up a card and tells the board's subscribers")
    if schedule.last_at:
        yield phrase(
            "  last  {last_at}, {outcome}",
            last_at=cron.shown(schedule.last_at, schedule.zone),
            outcome=outcome(schedule),
        )


def listing(found: Sequence[Schedule], style: Style) -> Iterator[str]:
    if not found:
        yield phrase('No schedules. To add one: kanban cron add "0 9 * * *" TITLE')
    for schedule in found:
        yield from _described(schedule, style)


def added(schedule: Schedule, style: Style) -> list[str]:
    return [*_described(schedule, style), phrase("It fires while `kanban gateway` or `kanban dashboard` runs.")]


def changed(done: str, schedule: Schedule, _: Style) -> list[str]:
    return [f'{done} the schedule "{schedule.name}".']


def resumed(schedule: Schedule, _: Style) -> list[str]:
    return [
        phrase(
            'The schedule "{name}" next fires on {time} ({zone}).',
            name=schedule.name,
            time=upcoming(schedule),
            zone=schedule.zone,
        )
    ]


def fired(schedule: Schedule, _: Style) -> list[str]:
    return [phrase('The schedule "{name}" {outcome}.', name=schedule.name, outcome=outcome(schedule))]
