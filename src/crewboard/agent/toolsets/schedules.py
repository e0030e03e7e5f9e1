"""The tools with which a chat's own turn keeps that chat's schedules."""

from typing import Any

from crewboard.agent.job import Job
from crewboard.agent.tools import adapted
from crewboard.rendering import schedules as schedule_text
from crewboard.rendering.style import PLAIN
from crewboard.verbs import schedules


def _add(job: Job, **arguments: Any) -> str:
    return "\n".join(schedule_text.listing([schedules.add_schedule(job.session, **arguments)], PLAIN))


def _list(job: Job) -> str:
    found = schedules.list_schedules(job.session)
    return "\n".join(schedule_text.listing(found, PLAIN)) if found else "No schedules."


def _remove(job: Job, name: str) -> str:
    return "\n".join(schedule_text.changed("Removed", schedules.remove_schedule(job.session, name), PLAIN))


_SHOWN = ("expression", "title", "tz", "name", "ask", "body", "assignee")
TOOLS = [
    adapted("schedule_add", _add, like=schedules.add_schedule, shown=_SHOWN),
    adapted("schedule_list", _list, like=schedules.list_schedules, shown=()),
    adapted("schedule_remove", _remove, like=schedules.remove_schedule, shown=("name",)),
]
