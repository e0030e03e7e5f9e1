"""The verbs as an agent's tools: which ones a run gets, and their compact replies.

The built-in agent and `kanban mcp` both take them from here.
"""

import json
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from crewboard.access import policy
from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.calls.registry import load
from crewboard.calls.verb import AsTool, Runs, Verb
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Json, Task
from crewboard.domain.serialization import plain
from crewboard.domain.states import TaskKind
from crewboard.domain.text import clip, one_line
from crewboard.profiles.profile import Profile
from crewboard.profiles.starters import ORCHESTRATOR
from crewboard.services.assignees import everyone
from crewboard.verbs.listing import Details

LISTED = 50
RECENT = 10
ROSTER_BYTES = 1000  # every request of every card pays for it
PLANNER_ROSTER_BYTES = 8000

_CARD = ("id", "title", "status", "assignee", "priority", "waiting")


class BoardTool(NamedTuple):
    verb: Verb
    declared: AsTool

    @property
    def name(self) -> str:
        return "kanban_" + self.verb.name.replace("-", "_").replace(" ", "_")

    @property
    def shown(self) -> Sequence[str]:
        return self.declared.shown

    def check(self, session: Session, arguments: Mapping[str, Any]) -> None:
        if self.declared.check:
            self.declared.check(session, arguments)

    def call(self, session: Session, own: Task, arguments: Mapping[str, Any], call_id: str | None = None) -> str:
        """Call the verb for a run. With `call_id`, a call that is repeated after a crash creates nothing twice."""
        self.check(session, arguments)
        given = dict(arguments)
        for one in self.verb.parameters:
            if one.name in self.shown:
                continue
            if one.traits.defaults_to_own_task:
                given[one.name] = own.id
            elif one.traits.is_idempotency_key:
                given[one.name] = call_id
        return reply(self.verb.function(session, **given))


def _tools_for(runs: Runs) -> list[BoardTool]:
    return [BoardTool(verb, verb.tool) for _, verb in sorted(load().items()) if verb.tool and verb.tool.runs is runs]


FOR_EVERY_CARD = _tools_for(Runs.ALL)
FOR_A_REVIEW = _tools_for(Runs.REVIEW)
FOR_A_SPECIFICATION = _tools_for(Runs.SPECIFICATION)


def for_card(tx: Tx, task: Task) -> list[BoardTool]:
    """What this card's runs get besides. Only a card that `specify` put up may rewrite another."""
    if task.kind is TaskKind.REVIEW:
        return FOR_A_REVIEW
    return FOR_A_SPECIFICATION if task.kind is TaskKind.SPECIFICATION else []


def wrong_arguments(tool: str, takes: Iterable[str], faults: Iterable[Mapping[str, Any]]) -> Invalid:
    """`faults` are the errors of a pydantic validation."""
    named = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
    return Invalid(f"Wrong arguments. {named}. {tool} takes: {', '.join(takes) or 'none'}.")


def lean(schema: Json) -> Json:
    """Without "or null" and empty defaults, which every request would pay for and small models trip over."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {**choices[0], **schema, "anyOf": None}
    return {key: value for key, value in schema.items() if value or key not in ("anyOf", "default")}


def reply(result: object) -> str:
    return json.dumps(_reply(result), ensure_ascii=False, separators=(",", ":"))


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


def roster(session: Session, assigner: Profile) -> str:
    """The roles that it may assign to. With many, descriptions shrink first, and then names are left out."""
    roles = [role for role in everyone(session) if policy.may_assign(assigner, role)]
    lines: list[str] = []
    most = PLANNER_ROSTER_BYTES if assigner.name == ORCHESTRATOR or assigner.may_assign else ROSTER_BYTES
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
