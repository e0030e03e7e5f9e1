"""The board's verbs as tools. Their names, arguments and help are the verbs' own; only the replies are made here."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crewboard.agent.job import Job
from crewboard.agent.tools import Tool, adapted
from crewboard.domain.plain import plain
from crewboard.domain.records import Json, Task
from crewboard.domain.text import clip
from crewboard.ops.catalog import VERBS
from crewboard.ops.reading import Details
from crewboard.ops.verbs import Verb

LISTED = 50
RECENT = 10

_CARD = ("id", "title", "status", "assignee", "priority", "waiting")


def _as_tool(verb: Verb) -> Tool:
    shown = verb.tool or ()
    on_own_card = "task_id" not in shown and any(parameter.name == "task_id" for parameter in verb.parameters)

    def run(job: Job, **arguments: Any) -> str:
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
