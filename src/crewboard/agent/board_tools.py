"""The verbs as an agent's tools: which ones a run gets, and their compact replies.

The built-in agent and `kanban mcp` both take them from here.
"""

import json
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any

from crewboard.access import goal_authority
from crewboard.access.session import Session
from crewboard.board import budgets, task_trees
from crewboard.board.connection import Tx
from crewboard.calls.parameters import REQUIRED, Parameter
from crewboard.calls.registry import load
from crewboard.calls.tool_schemas import ToolSchema
from crewboard.calls.verb import AsTool, Runs, Verb
from crewboard.domain import zones
from crewboard.domain.records import Json, Task
from crewboard.domain.serialization import plain
from crewboard.domain.states import TaskKind
from crewboard.domain.text import clip, one_line
from crewboard.profiles.profile import Profile
from crewboard.profiles.starters import ORCHESTRATOR
from crewboard.services import silence
from crewboard.services.assignees import everyone, may_assign
from crewboard.verbs.show import Details

LISTED = 50
RECENT = 10
ROSTER_BYTES = 1000  # every request of every card pays for it
PLANNER_ROSTER_BYTES = 8000

_TASK_FIELDS = ("id", "title", "status", "assignee", "priority", "waiting", "created_at")
_UNSHOWN = {"sort": "created-desc"}  # what a run's tool gives for a parameter that it does not show


class BoardTool:
    """A verb as a model is offered it."""

    def __init__(self, verb: Verb, declared: AsTool, parameters: Sequence[Parameter]) -> None:
        self.verb = verb
        self.declared = declared
        self.name = "kanban_" + verb.name.replace("-", "_").replace(" ", "_")
        self.shown = declared.shown
        parameters = [one._replace(default=REQUIRED) if one.name in declared.required else one for one in parameters]
        self.schema = ToolSchema(verb, parameters, declared.shown)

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
            elif one.name in _UNSHOWN:
                given[one.name] = _UNSHOWN[one.name]
        return reply(self.verb.function(session, **given), session.settings.timezone)


def _tools_for(runs: Runs) -> list[BoardTool]:
    verbs = [verb for _, verb in sorted(load().items())]
    return [BoardTool(verb, verb.tool, verb.parameters) for verb in verbs if verb.tool and verb.tool.runs is runs]


FOR_EVERY_CARD = _tools_for(Runs.ALL)
FOR_A_REVIEW = _tools_for(Runs.REVIEW)
FOR_A_SPECIFICATION = _tools_for(Runs.SPECIFICATION)
FOR_REPLANNING = _tools_for(Runs.REPLANNING)
FOR_SCHEDULED_WORK = [
    BoardTool(one.verb, one.declared._replace(shown=[*one.shown, "nothing_to_report"]), one.verb.parameters)
    for one in FOR_EVERY_CARD
    if one.verb.name == "complete"
]


def for_card(tx: Tx, task: Task) -> list[BoardTool]:
    """Return the tools that only this kind of task gets. One takes the place of a namesake for every card."""
    if task.kind is TaskKind.REVIEW:
        return FOR_A_REVIEW
    if task.kind is TaskKind.SPECIFICATION:
        return FOR_A_SPECIFICATION
    tools = []
    if goal_authority.has_goals(tx, task):
        tools += FOR_REPLANNING
    if silence.is_offered(tx, task):
        tools += FOR_SCHEDULED_WORK
    return tools


def withheld(session: Session, task: Task, profile: Profile) -> set[str]:
    """Return the names of the tools for every card that this task's worker could not use."""
    for_subtasks = {"kanban_link", "kanban_wait"}
    if task.kind is TaskKind.REVIEW:
        return {"kanban_complete", "kanban_create", *for_subtasks}
    has_role = may_assign(profile, profile) or any(may_assign(profile, other) for other in everyone(session))
    if has_role and not task.depth:
        return set()
    with session.read() as tx:
        if has_role and not budgets.is_at_depth_limit(tx, task):
            return set()
        has_subtasks = task_trees.subtask_ids(tx, task.id, reviews=False)
    return {"kanban_create"} if has_subtasks else {"kanban_create", *for_subtasks}


def for_run(session: Session, task: Task, profile: Profile) -> list[BoardTool]:
    """Return all the board's tools that this task's worker may use."""
    unusable = withheld(session, task, profile)
    with session.read() as tx:
        by_name = {tool.name: tool for tool in (*FOR_EVERY_CARD, *for_card(tx, task))}
    return [tool for name, tool in by_name.items() if name not in unusable]


def reply(result: object, zone: str | None) -> str:
    """Return a result as compact JSON for a model, with its times in the zone."""
    return json.dumps(_dated(_reply(result), zone), ensure_ascii=False, separators=(",", ":"))


def _dated(record: Json, zone: str | None) -> Json:
    """Return the record with its times, and those of the records that it lists, as a clock shows them."""
    dated = dict(record)
    for name, value in record.items():
        if name.endswith("_at"):
            dated[name] = zones.stamp(value, zone)
        elif isinstance(value, list):
            dated[name] = [_dated(one, zone) if isinstance(one, dict) else one for one in value]
    return dated


def _reply(result: object) -> Json:
    match result:
        case Task():
            return _fields(result, *_TASK_FIELDS)
        case Details():
            return _details(result)
        case Iterator():
            tasks = [_reply(task) for task in islice(result, LISTED + 1)]
            if len(tasks) > LISTED:
                return {"cards": tasks[:LISTED], "more": f"Only {LISTED} are shown. Narrow the search."}
            return {"cards": tasks}
        case _:
            return {"ok": True}


def _details(details: Details) -> Json:
    task = details.task
    runs = reversed(details.runs[-RECENT:])
    comments = reversed(details.comments[-RECENT:])
    reply = {
        **_fields(
            task, *_TASK_FIELDS, "ending", "part_of", "workspace_path", "body", "result", "block_reason", limit=12_000
        ),
        **_fields(details, "parents", "children", "subtasks"),
        "files": [file.path for file in details.files],
        "runs": [_fields(run, "id", "started_at", "outcome", "summary", "error", "metadata") for run in runs],
        "earlier_comments_left_out": max(0, len(details.comments) - RECENT),
        "comments": [_fields(comment, "created_at", "author", "body") for comment in comments],
    }
    return {name: value for name, value in reply.items() if value}


def _fields(record: object, *names: str, limit: int = 2000) -> Json:
    values = ((name, plain(getattr(record, name))) for name in names)
    return {name: clip(value, limit) if isinstance(value, str) else value for name, value in values if value}


def roster(session: Session, assigner: Profile) -> str:
    """List the profiles that `assigner` may assign to. With many, descriptions shrink, and then names are left out."""
    profiles = [profile for profile in everyone(session) if may_assign(assigner, profile)]
    plans = assigner.name == ORCHESTRATOR or assigner.may_assign
    most_bytes = PLANNER_ROSTER_BYTES if plans else ROSTER_BYTES
    for description_chars in (300, 150, 80, 40, 0):
        lines = [_roster_line(profile, description_chars) for profile in profiles]
        sizes = list(accumulate(len(line.encode()) + 1 for line in lines))
        fitting = bisect(sizes, most_bytes)
        if fitting == len(lines):
            break
    else:
        lines[fitting:] = [f"({len(lines) - fitting:,} more are left out.)"]
    return "\n".join(["The roles that you can assign cards to:", *lines])


def _roster_line(profile: Profile, description_chars: int) -> str:
    if description_chars and profile.description:
        return f"- {profile.name}: {one_line(profile.description, description_chars)}"
    return f"- {profile.name}"
