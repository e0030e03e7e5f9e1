"""The records that cross package borders. A field's name is its column and its JSON key."""

from enum import StrEnum
from typing import Any

from crewboard.domain import reasons
from crewboard.domain.kinds import EventKind
from crewboard.domain.lazy_dataclasses import dataclass, field
from crewboard.domain.reasons import Reason
from crewboard.domain.states import Awaiting, BlockKind, Canceller, Ending, Outcome, Status, TaskKind, WorkspaceKind
from crewboard.domain.text import phrase

Json = dict[str, Any]
HUMAN = "human"  # as a task's reviewer: any person. "human:NAME" also says whom to ask
ORCHESTRATOR = "orchestrator"  # the profile that plans goals


@dataclass(slots=True)
class Task:
    """A task."""

    id: str
    title: str
    # Generated from the options in services/task_options.py by `make docs`.
    body: str = ""
    assignee: str | None = None
    quorum: int | None = None
    cancel_rest: bool = False
    priority: int = 0
    tenant: str | None = None
    start_at: float | None = None
    project: str | None = None
    workspace_kind: WorkspaceKind = WorkspaceKind.SCRATCH
    workspace_path: str | None = None
    repository: str | None = None
    branch_name: str | None = None
    host: str | None = None
    model: str | None = None
    skills: list[str] = field(default_factory=list)
    max_runtime_seconds: float | None = None
    max_retries: int | None = None
    budget_usd: float | None = None
    budget_tokens: int | None = None
    verify: str | None = None
    verify_env: dict[str, str] = field(default_factory=dict)
    reviewer: str | None = None
    created_by: str = ""
    # End of the generated lines.
    status: Status = Status.TODO
    created_at: float = 0
    started_at: float | None = None
    completed_at: float | None = None
    moved_at: float = 0
    result: str | None = None
    review_id: str | None = None  # the task of its reviewer, while that has yet to decide
    review_rounds: int = 0  # times that its reviewer has asked for changes since a person last did
    review_note: str | None = None  # why a person decides in place of its reviewer
    review_cause: Reason | None = None  # the same as data; None if release 0.1 stored it
    review_of: str | None = None  # on a reviewer's task: the task that it judges
    ending: Ending | None = None
    block_kind: BlockKind | None = None
    block_reason: str | None = None
    block_cause: Reason | None = None  # the same as data; None if release 0.1 stored it
    current_run_id: int | None = None
    failures: int = 0  # in a row
    attempts: int = 0  # runs since a person last acted
    part_of: str | None = None
    root_id: str | None = None  # None on a root itself
    depth: int = 0
    held_by: str | None = None  # the task or chat turn that is still building this graph
    awaiting: Awaiting | None = None
    chat: str | None = None  # on the task of a chat turn: the address that it answers
    kind: TaskKind = TaskKind.WORK
    specifies: str | None = None  # on a specifier's task: the idea that it rewrites
    follows: str | None = None  # on a task made from a reply in chat: the one that the replied-to message was about
    goal_max_turns: int | None = None  # in a goal loop: the review rounds that it gets, in place of the setting
    waiting: str | None = None  # why it is not running; worked out when read, never stored
    waiting_cause: Reason | None = None  # the same as data

    @property
    def why_blocked(self) -> Reason:
        return self.block_cause or reasons.words(self.block_reason or "")

    @property
    def request(self) -> str:
        """What it asks for, as one text. A goal's title is the first line of its body."""
        if self.body.lstrip().startswith(self.title.rstrip("…")):
            return self.body
        return f"{self.title}\n\n{self.body}".strip()

    @property
    def tree(self) -> str:
        return self.root_id or self.id

    @property
    def check(self) -> str | None:
        """`verify` as it could be typed into a shell, with its variables."""
        if not (self.verify and self.verify_env):
            return self.verify
        from shlex import quote

        return "".join(f"{name}={quote(value)}; " for name, value in self.verify_env.items()) + self.verify


@dataclass(slots=True)
class Question:
    """The answers that a worker offers with its question."""

    choices: list[str]
    default: str | None = None
    timeout: float | None = None  # seconds until the default is taken


@dataclass(slots=True)
class Verdict:
    """How a run is to end. It is stored first, and takes effect when the run's processes are gone."""

    outcome: Outcome
    summary: str | None = None
    error: str | None = None
    metadata: Json | None = None
    result: str | None = None
    block_kind: BlockKind | None = None
    by: str | None = None  # the person who gave it; None when the worker or the board did
    checked: bool = False  # the supervisor saw the task's check pass
    approves: bool | None = None  # a reviewer's decision
    saved: bool = False  # the worktree's work is on the task's branch
    cause: Reason | None = None  # the board's reason for it; None when it has only somebody's words
    canceller: Canceller | None = None
    shortage: bool | None = None  # whether the machine ran out of something; None if only `error` can tell
    question: Question | None = None

    @classmethod
    def because(cls, outcome: Outcome, cause: Reason, block_kind: BlockKind | None = None) -> "Verdict":
        """Return a verdict that the board gives for a reason of its own."""
        return cls(outcome, str(cause), block_kind=block_kind, cause=cause)


@dataclass(slots=True)
class Run:
    """One attempt at a task."""

    id: int
    task_id: str
    profile: str | None
    status: str
    outcome: Outcome | None
    summary: str | None
    error: str | None
    metadata: Json | None
    worker_pid: int | None
    worker_born: float | None  # tells this process from a later one with the same pid
    host: str | None
    started_at: float
    ended_at: float | None
    lease_seconds: float
    lease_ends_at: float
    deadline_at: float | None
    verdict: Verdict | None  # on an ended run: finished work that the next run need only check
    step: str | None
    model: str | None
    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    snapshot_bytes: int | None = None  # of its scratch files; None unless its files reached the shared store
    cached_tokens: int = 0  # of its input tokens
    unknown_requests: int = 0  # those whose tokens an outside agent did not report
    checked: bool = False  # the task's check passed on what it handed in
    unpriced_tokens: int = 0  # those that its cost does not cover


@dataclass(slots=True)
class Event:
    """One thing that happened on a board."""

    id: int
    task_id: str | None
    run_id: int | None
    kind: EventKind | str  # text if another product or release wrote a kind that this one lacks
    payload: Json
    created_at: float


class Delivery(StrEnum):
    """Whether a comment has been given to a worker."""

    PENDING = "pending"
    SEEN = "seen"
    UNSEEN = "unseen"  # and it will not be, unless the task runs again
    MATERIAL = "material"  # a stranger's words, which are kept only to be read

    @property
    def label(self) -> str:
        return phrase("not seen yet") if self is Delivery.PENDING else self


@dataclass(slots=True)
class Comment:
    """One entry of a task's thread."""

    id: int
    task_id: str
    run_id: int | None  # None when a person wrote it
    author: str
    body: str
    created_at: float
    delivery: Delivery | None = None  # None if it is no worker's to act on, or was stored before this was recorded
    file: str | None = None  # the file that it is about, from the top of the workspace. The body starts with it too
    line: int | None = None  # counted from 1, in the file as it was reviewed


@dataclass(slots=True)
class Revision:
    """A text that a task had before it was replaced."""

    id: int
    task_id: str
    field: str  # "title", "body" or "result"
    replaced_at: float
    text: str


SOURCE_SUFFIX = ".md"  # the source of report.pdf is report.pdf.md


@dataclass(slots=True)
class File:
    """An artifact, the source of one, or an attachment."""

    id: int
    task_id: str
    run_id: int | None
    # "artifact", its "source", or "attachment". Once a namesake has taken its place: "superseded", or for an
    # attachment "replaced".
    kind: str
    name: str
    key: str  # its place in the board's file store
    size: int
    created_by: str
    created_at: float
    path: str | None = None  # on this host; worked out when read, never stored


def is_from_earlier_version(file: File, files: list[File]) -> bool:
    """Return whether the author of an artifact or source later handed in another of these files for the same card."""
    by_author = [one for one in files if (one.task_id, one.created_by) == (file.task_id, file.created_by)]
    later = [one for one in by_author if one.kind == "artifact" and one.id > file.id]
    return file.kind in ("artifact", "source") and any(_hand_in(one) != _hand_in(file) for one in later)


def _hand_in(file: File) -> float:
    """Return what files that were handed in together share: their run, or the time if a person gave them."""
    return file.run_id or file.created_at


def is_human(reviewer: str | None) -> bool:
    """Return whether this reviewer is a person, named or not."""
    return (reviewer or "").partition(":")[0] == HUMAN
