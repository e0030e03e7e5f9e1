"""How an option of a task is declared: when it can be edited, who may set it, and what it stores."""

from collections.abc import Callable, Collection, Sequence
from enum import Flag, auto
from typing import Any, Self

from crewboard.access.session import Session
from crewboard.domain.lazy_dataclasses import Field, dataclass
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind
from crewboard.services.task_spec import TaskSpec


class Stage(Flag):
    """How far a task has come, which decides what can still be edited."""

    NEVER = 0
    NOT_STARTED = auto()
    BETWEEN_RUNS = auto()
    RUNNING = auto()
    HANDED_IN = auto()  # its own work is finished, and it completes when its subtasks do
    IN_REVIEW = auto()
    LANDING = auto()
    ENDED = auto()


BEFORE_A_RUN = Stage.NOT_STARTED | Stage.BETWEEN_RUNS
NOT_RUNNING = BEFORE_A_RUN | Stage.HANDED_IN | Stage.IN_REVIEW | Stage.LANDING
NOT_ENDED = NOT_RUNNING | Stage.RUNNING
ALWAYS = NOT_ENDED | Stage.ENDED


class Tool(Flag):
    """The tools in which a model is offered an option."""

    NONE = 0
    WORKER_CREATE = auto()
    EDITOR_CREATE = auto()  # an editor's agent over MCP, also in a workflow's steps
    EDITOR_EDIT = auto()


@dataclass(eq=False)
class Option:
    """Makes an option of the parser that it decorates. By default only a person sets it, as the task is created."""

    default: Any = None
    flag: str | None = None  # if that is not its name
    placeholder: str | None = None  # what help shows for its value
    is_prose: bool = False  # it may come from standard input, and needs no quotes in a chat
    stores: Sequence[Field] | None = None  # its fields of `Task`, if not one with its own name, type and default
    also_edits: Sequence[str] = ()  # other options' fields that an edit of it writes
    editable: Stage = Stage.NEVER
    editable_kinds: Collection[TaskKind] = tuple(TaskKind)
    repeats: bool = True  # whether a schedule may have it
    run_bound: Callable[[Session, Task, Task], None] | None = None  # lets a run set it, and refuses too much
    needs_admin: bool = False  # it runs a command, or reaches the host's folders
    tools: Tool = Tool.NONE

    def __call__(self, parse: Callable[[Session, TaskSpec, Any], None]) -> Self:
        """Take the parser's name and docstring as the option's name and help, and its last parameter's type."""
        *_, typed, _returned = parse.__annotations__.values()
        self.parse = parse
        self.name = parse.__name__
        self.help = parse.__doc__ or ""
        self.type = typed | None if self.default is None else typed
        return self

    @property
    def fields(self) -> Sequence[Field]:
        """The fields of `Task` that it stores."""
        return [Field(self.name, self.type, self.default)] if self.stores is None else self.stores

    @property
    def columns(self) -> list[str]:
        """The columns that an edit of it writes."""
        return [*(one.name for one in self.fields), *self.also_edits]
