"""A task's states, the moves between them, and the ways a run can end."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    TRIAGE = "triage"
    TODO = "todo"
    READY = "ready"
    RUNNING = "running"
    BLOCKED = "blocked"
    REVIEW = "review"
    DONE = "done"
    ARCHIVED = "archived"


class TaskKind(StrEnum):
    """What a task is for."""

    WORK = "work"
    REVIEW = "review"  # judges the task in `review_of`
    CHAT_TURN = "chat_turn"  # answers a message from the address in `chat`
    SPECIFICATION = "specification"  # rewrites the idea in `specifies`
    DECOMPOSITION = "decomposition"  # a person asked for it to be broken into subtasks
    WORKFLOW = "workflow"  # the root of a workflow, which only gathers its steps
    REMINDER = "reminder"  # the record of a reminder, which has sent its own notice


class Ending(StrEnum):
    """How a task ended. Archiving keeps it, and only success or a skip satisfies a dependency."""

    SUCCEEDED = "succeeded"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


DROPPED = (Ending.CANCELLED, Ending.SKIPPED)


class Awaiting(StrEnum):
    """What a task does once its subtasks are through."""

    COMPLETE = "complete"
    RERUN = "rerun"
    REPLAN = "replan"  # as COMPLETE, but first its planner runs again, while they go on
    LAND = "land"  # they are through, and its work is approved: it succeeds when that has landed


class BlockKind(StrEnum):
    QUESTION = "question"
    HOLD = "hold"
    GAVE_UP = "gave_up"
    LIMIT = "limit"
    TREE_LIMIT = "tree_limit"
    OUTAGE = "outage"
    OBSTACLE = "obstacle"  # something that a person must fix, such as a merge conflict
    NO_SNAPSHOT = "no_snapshot"


class Canceller(StrEnum):
    """Who cancelled a task."""

    CALLER = "caller"  # a person or a worker
    BOARD = "board"
    QUORUM = "quorum"  # the board, because a quorum no longer needed it
    SKIPPER = "skipper"  # whoever skipped it
    PLANNER = "planner"  # an orchestrator, whose plan no longer has it


class WorkspaceKind(StrEnum):
    SCRATCH = "scratch"
    DIR = "dir"
    WORKTREE = "worktree"


class Outcome(StrEnum):
    """How a run ended."""

    COMPLETED = "completed"
    BLOCKED = "blocked"
    WAITING = "waiting"
    REVIEW = "review"
    CANCELLED = "cancelled"
    RECLAIMED = "reclaimed"
    RATE_LIMITED = "rate_limited"
    LIMITED = "limited"
    FAILED = "failed"
    CHECK_FAILED = "check_failed"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"
    STALLED = "stalled"
    SPAWN_FAILED = "spawn_failed"


HANDED_ON = (Outcome.COMPLETED, Outcome.WAITING, Outcome.REVIEW)
FAILURES = frozenset(
    {Outcome.FAILED, Outcome.CHECK_FAILED, Outcome.CRASHED, Outcome.TIMED_OUT, Outcome.STALLED, Outcome.SPAWN_FAILED}
)


class Move(StrEnum):
    """A change of state. Its value is the kind of the event that records it."""

    PROMOTE = "promoted"
    DEMOTE = "demoted"
    ACCEPT = "accepted"
    SHELVE = "shelved"
    CLAIM = "claimed"
    REQUEUE = "requeued"
    BLOCK = "blocked"
    UNBLOCK = "unblocked"
    SUBMIT = "submitted"
    COMPLETE = "completed"
    CANCEL = "cancelled"
    SKIP = "skipped"
    ARCHIVE = "archived"
    RETRY = "retried"


class Rule(NamedTuple):
    sources: frozenset[Status]
    target: Status


def _rule(sources: str, target: Status) -> Rule:
    return Rule(frozenset(map(Status, sources.split())), target)


_UNFINISHED = "triage todo ready running blocked review"

TRANSITIONS: dict[Move, Rule] = {
    Move.PROMOTE: _rule("todo", Status.READY),
    Move.DEMOTE: _rule("ready", Status.TODO),
    Move.ACCEPT: _rule("triage", Status.TODO),
    Move.SHELVE: _rule("todo ready", Status.TRIAGE),
    Move.CLAIM: _rule("ready", Status.RUNNING),
    Move.REQUEUE: _rule(_UNFINISHED, Status.TODO),
    Move.BLOCK: _rule("triage todo ready running review", Status.BLOCKED),
    Move.UNBLOCK: _rule("blocked", Status.TODO),
    Move.SUBMIT: _rule("todo running", Status.REVIEW),
    Move.COMPLETE: _rule(_UNFINISHED, Status.DONE),
    Move.CANCEL: _rule(_UNFINISHED, Status.ARCHIVED),
    Move.SKIP: _rule(f"{_UNFINISHED} done archived", Status.ARCHIVED),
    Move.ARCHIVE: _rule("done", Status.ARCHIVED),
    Move.RETRY: _rule("blocked review done archived", Status.TODO),
}
