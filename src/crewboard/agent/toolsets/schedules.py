"""The tools with which a chat's own turn keeps that chat's schedules."""

from typing import Any

from crewboard.agent.job import Job
from crewboard.agent.tools import adapted
from crewboard.rendering.results import render
from crewboard.verbs import schedules


def _add(job: Job, **arguments: Any) -> str:
    return "".join(render("cron list", [schedules.add_schedule(job.session, **arguments)]))


def _list(job: Job) -> str:
    return "".join(render("cron list", found)) if (found := schedules.list_schedules(job.session)) else "No schedules."


def _remove(job: Job, name: str) -> str:
    return "".join(render("cron rm", schedules.remove_schedule(job.session, name)))


_SHOWN = ("expression", "title", "tz", "name", "ask", "body", "assignee")
TOOLS = [
    adapted("schedule_add", _add, like=schedules.add_schedule, shown=_SHOWN),
    adapted("schedule_list", _list, like=schedules.list_schedules, shown=()),
    adapted("schedule_remove", _remove, like=schedules.remove_schedule, shown=("name",)),
]
