"""Schedules as text."""

from collections.abc import Iterator, Sequence

from crewboard.board.schedules import Schedule
from crewboard.domain import cron
from crewboard.rendering.style import Style, line


def upcoming(schedule: Schedule) -> str:
    return "paused" if schedule.next_at is None else cron.shown(schedule.next_at, schedule.zone)


def outcome(schedule: Schedule) -> str:
    """Say how its last firing went."""
    if schedule.last_firing == "started" and schedule.nothing_to_report:
        return f"started {schedule.last_task_id}, which had nothing to report"
    phrases = {
        "started": f"started {schedule.last_task_id}",
        "asked": "asked, and waits for GO",
        "withdrawn": "asked, and was paused",
    }
    return phrases.get(schedule.last_firing or "") or f"{schedule.last_firing}. {line(schedule.last_reason or '')}"


def _described(schedule: Schedule, style: Style) -> Iterator[str]:
    yield f"{style(schedule.name, 'strong')}  {line(schedule.title)}"
    overlap = ", even if the last card has not ended" if schedule.overlap else ""
    yield f"  when  {schedule.expression} ({schedule.zone}){overlap}"
    yield f"  next  {upcoming(schedule)}"
    if schedule.chat:
        yield f"  {'asks' if schedule.ask else 'chat'}  {line(str(schedule.chat))}"
    elif schedule.is_plain_reminder:
        yield "  chat  none, so it puts up a card and tells the board's subscribers"
    if schedule.last_at:
        yield f"  last  {cron.shown(schedule.last_at, schedule.zone)}, {outcome(schedule)}"


def listing(found: Sequence[Schedule], style: Style) -> Iterator[str]:
    if not found:
        yield 'No schedules. To add one: kanban cron add "0 9 * * *" TITLE'
    for schedule in found:
        yield from _described(schedule, style)


def added(schedule: Schedule, style: Style) -> list[str]:
    return [*_described(schedule, style), "It fires while `kanban gateway` or `kanban dashboard` runs."]


def changed(done: str, schedule: Schedule, _: Style) -> list[str]:
    return [f'{done} the schedule "{schedule.name}".']


def resumed(schedule: Schedule, _: Style) -> list[str]:
    return [f'The schedule "{schedule.name}" next fires on {upcoming(schedule)} ({schedule.zone}).']


def fired(schedule: Schedule, _: Style) -> list[str]:
    return [f'The schedule "{schedule.name}" {outcome(schedule)}.']
