"""The tools with which a chat's own turn keeps that chat's schedules."""

from typing import Any

from crewboard.agent.job import Job
from crewboard.agent.tools import adapted
from crewboard.ops import cron
from crewboard.wording.results import render


def _add(job: Job, **arguments: Any) -> str:
    return "".join(render("cron list", [cron.add_schedule(job.session, **arguments)]))


def _list(job: Job) -> str:
    return "".join(render("cron list", found)) if (found := cron.list_schedules(job.session)) else "No schedules."


def _remove(job: Job, name: str) -> str:
    return "".join(render("cron rm", cron.remove_schedule(job.session, name)))


_SHOWN = ("expression", "title", "tz", "name", "ask", "body", "assignee")
TOOLS = [
    adapted("schedule_add", _add, like=cron.add_schedule, shown=_SHOWN),
    adapted("schedule_list", _list, like=cron.list_schedules, shown=()),
    adapted("schedule_remove", _remove, like=cron.remove_schedule, shown=("name",)),
]
