"""The board's verbs as tools. Their names, arguments and help are the verbs' own; only the replies are made here."""

import json
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

from crewboard.agent import scheduling
from crewboard.agent.job import Job
from crewboard.agent.tools import Tool, adapted
from crewboard.domain.errors import CrewboardError
from crewboard.domain.plain import plain
from crewboard.domain.records import Json, Task
from crewboard.domain.text import clip, one_line
from crewboard.ops import authority, planning
from crewboard.ops.catalog import VERBS
from crewboard.ops.reading import Details
from crewboard.ops.verbs import Verb
from crewboard.profiles import profile
from crewboard.profiles.starters import ORCHESTRATOR

LISTED = 50
RECENT = 10
ROSTER_BYTES = 1000  # every request of every card pays for it
PLANNER_ROSTER_BYTES = 8000

_CARD = ("id", "title", "status", "assignee", "priority", "waiting")


def _as_tool(verb: Verb) -> Tool:
    shown = verb.tool or ()
    on_own_card = "task_id" not in shown and any(parameter.name == "task_id" for parameter in verb.parameters)

    def run(job: Job, **arguments: Any) -> str:
        if verb.name == "create":
            arguments["idempotency_key"] = job.state["call"]
        if on_own_card:
            arguments["task_id"] = job.task.id
        return json.dumps(_reply(verb.function(job.session, **arguments)), ensure_ascii=False, separators=(",", ":"))

    return adapted(f"kanban_{verb.name}", run, like=verb.function, shown=shown, ends_run=verb.ends_run)


def _reply(result: object) -> Json:
    match result:
        case Task():
            return _fields(result, *_CARD)
        case Details():
            return _details(result)
        case Iterator():
            cards = [_reply(card) for card in islice(result, LISTED + 1)]
            more = {"more": f"Only the first {LISTED} are shown. Narrow the search."} if cards[LISTED:] else {}
            return {"cards": cards[:LISTED], **more}
        case _:
            return {"ok": True}


def _details(details: Details) -> Json:
    task = details.task
    reply = {
        **_fields(task, *_CARD, "ending", "part_of", "workspace_path", "body", "result", "block_reason", limit=12_000),
        **_fields(details, "parents", "children", "subtasks"),
        "files": [file.path for file in details.files],
        "runs": [_fields(run, "id", "outcome", "summary", "error", "metadata") for run in details.runs[-RECENT:]],
        "earlier_comments_left_out": max(0, len(details.comments) - RECENT),
        "comments": [_fields(comment, "author", "body") for comment in details.comments[-RECENT:]],
    }
    return {name: value for name, value in reply.items() if value}


def _fields(record: object, *names: str, limit: int = 2000) -> Json:
    values = ((name, plain(getattr(record, name))) for name in names)
    return {name: clip(value, limit) if isinstance(value, str) else value for name, value in values if value}


TOOLS = [_as_tool(verb) for verb in VERBS.values() if verb.tool is not None]
_SPECIFIED = adapted(
    "kanban_specified",
    lambda job, **arguments: planning.specified(job.session, **arguments).id,
    like=planning.specified,
    shown=("title", "body"),
    ends_run=True,
)


async def connect(job: Job) -> list[Tool]:
    """Only a chat's turn gets the schedules, and only a card that `specify` put up the tool that rewrites another."""
    if job.task.chat:
        return scheduling.TOOLS
    with job.session.read() as tx:
        return [_SPECIFIED] if planning.subject(tx, job.task) else []


def briefing(job: Job) -> str:
    """The roles that it may assign to. With many, descriptions shrink first, and then names are left out."""
    roles = []
    for name in profile.names(job.session.home):
        with suppress(CrewboardError):  # broken, or of another board
            if authority.may_assign(job.profile, role := profile.load(job.session.home, name, job.session.board)):
                roles.append(role)
    lines: list[str] = []
    most = PLANNER_ROSTER_BYTES if job.profile.name == ORCHESTRATOR or job.profile.may_assign else ROSTER_BYTES
    for room in (300, 150, 80, 40, 0):
        lines = [
            f"- {r.name}: {one_line(r.description, room)}" if room and r.description else f"- {r.name}" for r in roles
        ]
        sizes = list(accumulate(len(line.encode()) + 1 for line in lines))
        if (fit := bisect(sizes, most)) == len(lines):
            break
    else:
        lines[fit:] = [f"({len(lines) - fit:,} more are left out.)"]
    return "\n".join(["The roles that you can assign cards to:", *lines])
