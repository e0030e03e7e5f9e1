"""The kinds of event, of notice and of access. Their values are stored and printed in JSON."""

from enum import StrEnum, auto
from typing import Literal

Access = Literal["viewer", "reviewer", "member", "admin"]  # of a person. Each may do what those before it may


class EventKind(StrEnum):
    # One for each `Move`
    PROMOTED = auto()
    DEMOTED = auto()
    ACCEPTED = auto()
    SHELVED = auto()
    CLAIMED = auto()
    REQUEUED = auto()
    BLOCKED = auto()
    UNBLOCKED = auto()
    SUBMITTED = auto()
    COMPLETED = auto()
    CANCELLED = auto()
    SKIPPED = auto()
    ARCHIVED = auto()
    RETRIED = auto()

    # One for each `Outcome` that sends a task back to the queue
    RECLAIMED = auto()
    RATE_LIMITED = auto()
    FAILED = auto()
    CHECK_FAILED = auto()
    CRASHED = auto()
    TIMED_OUT = auto()
    STALLED = auto()
    SPAWN_FAILED = auto()

    # A task
    CREATED = auto()
    IMPORTED = auto()
    EDITED = auto()
    ASSIGNED = auto()
    LINKED = auto()
    UNLINKED = auto()
    COMMENTED = auto()
    ATTACHED = auto()
    DETACHED = auto()
    SPECIFIES = auto()
    SPECIFYING = auto()
    DECOMPOSING = auto()
    UNDONE = auto()
    DEFAULTED = auto()  # its question was answered with the default

    # A run
    SPAWNED = auto()
    HEARTBEAT = auto()
    STEP = auto()
    KEY_REJECTED = auto()
    PROVIDER_PAUSED = auto()
    PROVIDER_RESUMED = auto()

    # A review
    APPROVED = auto()
    CHANGES_REQUESTED = auto()
    ESCALATED = auto()
    WORK_CHANGED = auto()

    # A landing
    LANDED = auto()
    SENT_BACK = auto()
    LANDING_HELD = auto()

    # A schedule
    SCHEDULE_ADDED = auto()
    SCHEDULE_REMOVED = auto()
    SCHEDULE_PAUSED = auto()
    SCHEDULE_EDITED = auto()
    SCHEDULE_RESUMED = auto()
    SCHEDULE_STARTED = auto()
    SCHEDULE_ASKED = auto()
    SCHEDULE_SKIPPED = auto()
    SCHEDULE_FAILED = auto()

    # The board
    PAUSED = auto()
    RESUMED = auto()
    RENAMED = auto()
    PURGED = auto()
    MEMORY_IMPORTED = auto()
    NOTICE_FAILED = auto()


EVENT_KINDS = {kind.value: kind for kind in EventKind}


class NoticeKind(StrEnum):
    DONE = auto()
    ANSWER = auto()  # the reply of a chat turn
    PLAN = auto()
    QUESTION = auto()
    DEFAULTED = auto()
    STOPPED = auto()
    REVIEW = auto()
    CANCELLED = auto()
    PAUSED = auto()
    TEXT = auto()
