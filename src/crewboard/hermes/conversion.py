"""What a Hermes task's status and history mean here."""

import re
from hashlib import sha256

from crewboard.domain.records import HUMAN, Comment, Event, Task
from crewboard.domain.states import BlockKind, Ending, Outcome, Status
from crewboard.hermes.boards import HermesTask, Row, mapping, parsed

_OUTCOMES = {
    **{outcome.value: outcome for outcome in Outcome},
    "gave_up": Outcome.FAILED,
    "stale": Outcome.STALLED,
    "scheduled": Outcome.BLOCKED,
}
_INTERNAL = ("run_id", "result_len", "len")  # payload keys that would read as stray numbers
_REOPENINGS = ("claimed", "promoted", "blocked", "unblocked", "scheduled", "status")


def ids(source: HermesTask) -> list[str]:
    """Return its own id, then one for when that is taken. The second is derived, so a later import finds it again."""
    own = source.task["id"]
    spare = "t_" + sha256(f"{own} {source.task['created_at']}".encode()).hexdigest()[:8]
    return [own, spare] if re.fullmatch(r"t_[0-9a-f]{8}", own) else [spare]


def task(source: HermesTask, task_id: str) -> Task:
    """Convert the task, giving it a scratch workspace."""
    row = source.task
    made = Task(task_id, row["title"], row["body"] or "", (row["assignee"] or "").strip().lower() or None)
    made.priority = row["priority"] or 0
    made.tenant = row.get("tenant") or None
    made.created_by = row["created_by"] or "hermes"
    made.created_at = row["created_at"]
    made.started_at = row["started_at"]
    made.result = row.get("result")
    made.model = row.get("model_override")
    made.max_retries = row.get("max_retries")
    made.max_runtime_seconds = row.get("max_runtime_seconds")
    made.moved_at = max([made.created_at, row["completed_at"] or 0, *(event["created_at"] for event in source.events)])
    skills = parsed(row.get("skills"))
    if isinstance(skills, list):
        made.skills = [*map(str, skills)]
    _set_status(source, made)
    return made


def _set_status(source: HermesTask, made: Task) -> None:
    status = source.task["status"]
    summary = next((run["summary"] for run in reversed(source.runs) if run["outcome"] == "completed"), None)
    if status in ("done", "archived"):
        made.status = Status(status)
        made.completed_at = made.moved_at
        made.ending = Ending.SUCCEEDED if status == "done" or _was_done(source) else Ending.CANCELLED
        if made.ending is Ending.SUCCEEDED:
            made.result = made.result or summary
            made.completed_at = source.task["completed_at"] or made.moved_at
    elif status in ("triage", "todo", "ready"):
        made.status = Status(status)
    elif status == "running":
        made.status = Status.TODO
    elif status == "review":
        made.status = Status.REVIEW
        made.reviewer = HUMAN
        made.result = made.result or summary
    elif status == "blocked":
        _set_blocked(source, made)
    else:
        reason = mapping(_last_event(source, status).get("payload")).get("reason")
        hold(made, f"It was {status} in Hermes" + (f": {reason}" if reason else "."))


def _was_done(source: HermesTask) -> bool:
    """Return whether an archived task had succeeded. Hermes keeps the time of completion on one that is reopened."""
    for event in reversed(source.events):
        if event["kind"] == "completed":
            return True
        if event["kind"] in _REOPENINGS and mapping(event["payload"]).get("status") not in ("done", "archived"):
            return False
    return bool(source.task["completed_at"])


def _set_blocked(source: HermesTask, made: Task) -> None:
    event = _last_event(source, "blocked", "gave_up")
    said = mapping(event.get("payload"))
    hold(made, str(said.get("reason") or source.task.get("last_failure_error") or "It was blocked in Hermes."))
    if event.get("kind") == "gave_up":
        made.block_kind = BlockKind.GAVE_UP
    elif said.get("reason"):
        made.block_kind = BlockKind.QUESTION


def hold(made: Task, reason: str) -> None:
    """Keep an unfinished task from starting until a person has seen the reason."""
    if not made.ending and made.status not in (Status.TRIAGE, Status.REVIEW):
        made.status = Status.BLOCKED
        made.block_kind = made.block_kind or BlockKind.HOLD
        made.block_reason = "\n".join(filter(None, [made.block_reason, reason]))


def _last_event(source: HermesTask, *kinds: str) -> Row:
    return next((event for event in reversed(source.events) if event["kind"] in kinds), {})


def run(row: Row) -> Row:
    """Convert a run's columns. No run stays live: its process is not ours to watch or to stop."""
    ended = row["ended_at"] or row.get("last_heartbeat_at") or row["started_at"]
    outcome = _OUTCOMES.get(row["outcome"])
    error = row["error"]
    if not row["ended_at"]:
        outcome = Outcome.RECLAIMED
        error = "It was still running in Hermes when the board was imported."
    elif not outcome:
        outcome = Outcome.RECLAIMED
        error = error or f"Its outcome in Hermes was {row['outcome']}."
    kept = {name: row[name] for name in ("profile", "summary", "started_at")}
    return {**kept, "outcome": outcome, "error": error, "ended_at": ended, "metadata": mapping(row["metadata"]) or None}


def comments(source: HermesTask, task_id: str) -> list[Comment]:
    """Convert the comments. One that a profile wrote during its run is that run's, and does not pass for a person's."""

    def run_id(row: Row) -> int | None:
        own = (one for one in source.runs if one["profile"] == row["author"])
        at = row["created_at"]
        return next((one["id"] for one in own if one["started_at"] <= at <= (one["ended_at"] or at)), None)

    return [Comment(0, task_id, run_id(row), row["author"], row["body"], row["created_at"]) for row in source.comments]


def events(source: HermesTask, task_id: str) -> list[Event]:
    def payload(row: Row) -> Row:
        return {
            key: value for key, value in mapping(row["payload"]).items() if value is not None and key not in _INTERNAL
        }

    return [Event(0, task_id, row.get("run_id"), row["kind"], payload(row), row["created_at"]) for row in source.events]
