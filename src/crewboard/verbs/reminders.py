"""The verb that sets a reminder: a schedule that fires once."""

from typing import Unpack

from crewboard.access.session import Session
from crewboard.board.schedules import ONCE, Schedule
from crewboard.calls.derived_flags import takes_options
from crewboard.calls.parameters import ShortText
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain import zones
from crewboard.domain.chat import Address
from crewboard.domain.records import Json
from crewboard.rendering import schedules as schedule_text
from crewboard.services import reminders, schedule_work
from crewboard.services.task_options import REPEATABLE
from crewboard.services.task_spec import TaskOptions
from crewboard.verbs import schedules


@verb(permission=Permission.WORK, for_runs=True, section=Section.CREATE, render=schedule_text.added)
@takes_options(REPEATABLE)
def remind(
    session: Session,
    /,
    when: str,
    title: ShortText,
    *,
    tz: str | None = None,
    platform: str | None = None,
    chat_id: str | None = None,
    thread_id: str | None = None,
    **options: Unpack[TaskOptions],
) -> Schedule:
    """Send a reminder once, at a given time. Name an assignee only to have work done then instead.

    Args:
        when: A delay such as 30m or 2h, or a time such as 15:00, "tomorrow 15:00" or "2030-01-31 09:00".
        title: The words of the reminder, or the title of the work.
        tz: The IANA time zone, such as Europe/Berlin. Otherwise the setting timezone, or this machine's.
        platform: The platform of the chat to remind.
        chat_id: That chat.
        thread_id: A thread of that chat.
    """
    zone = zones.name(tz or session.settings.timezone)
    with session.read() as tx:
        at = reminders.due_time(when, zone, tx.now)
    chat = schedules.chat_to_tell(session, platform, chat_id, thread_id)
    if options.get("assignee"):
        title, work = schedule_work.of_task(session, title, options)
    else:
        title, work = reminders.plain(session, title, options)
    columns: Json = {"expression": ONCE, "once_at": at, "zone": zone, "title": title, "work": work}
    columns |= {"ask": False, "overlap": False, **(chat or Address("", ""))._asdict()}
    return schedules.store(session, None, columns, at)
