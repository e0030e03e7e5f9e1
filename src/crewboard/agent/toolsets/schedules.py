"""The tools with which a chat's own turn keeps that chat's schedules."""

from typing import Any

from crewboard.agent.job import Job
from crewboard.agent.tools import Function, Tool, verb_tool
from crewboard.calls.registry import VERBS
from crewboard.calls.tool_schemas import ToolSchema
from crewboard.rendering import schedules as schedule_text
from crewboard.rendering.style import PLAIN
from crewboard.verbs import reminders, schedules


def _add(job: Job, **arguments: Any) -> str:
    return "\n".join(schedule_text.listing([schedules.add_schedule(job.session, **arguments)], PLAIN))


def _remind(job: Job, **arguments: Any) -> str:
    return "\n".join(schedule_text.listing([reminders.remind(job.session, **arguments)], PLAIN))


def _list(job: Job) -> str:
    found = schedules.list_schedules(job.session)
    return "\n".join(schedule_text.listing(found, PLAIN)) if found else "No schedules."


def _remove(job: Job, name: str) -> str:
    return "\n".join(schedule_text.changed("Removed", schedules.remove_schedule(job.session, name), PLAIN))


def _tool(name: str, function: Function, verb_name: str, *shown: str) -> Tool:
    verb = VERBS[verb_name]
    return verb_tool(name, function, verb, ToolSchema(verb, verb.parameters, shown))


TOOLS = [
    _tool("schedule_add", _add, "cron add", "expression", "title", "tz", "name", "ask", "body", "assignee"),
    _tool("schedule_remind", _remind, "remind", "when", "title", "tz", "assignee", "body"),
    _tool("schedule_list", _list, "cron list"),
    _tool("schedule_remove", _remove, "cron rm", "name"),
]
