"""A verb is a typed function with a docstring. Each surface derives its arguments and help from that.

Parameters before `*` are a command's positionals and the rest are its flags. The docstring's first line is the
summary, and its `Args:` section describes each parameter.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, wraps
from importlib import import_module
from typing import Any, Concatenate, NamedTuple, NewType, ParamSpec, TypeVar, cast

from crewboard.access.session import Session
from crewboard.calls.invoke import invoke

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[Concatenate[Session, P], R]
Ids = Sequence[str]  # from Python, one id may also be given by itself
CommaList = NewType("CommaList", str)  # items between commas; its flag may be repeated
REQUIRED = inspect.Parameter.empty


class Access(Enum):
    WORKER = auto()  # people, and workers within their authority
    PERSON = auto()
    HOST = auto()  # touches this host's files, keys or processes, so it is offered only on this host


class Parameter(NamedTuple):
    name: str
    annotation: Any
    default: Any
    help: str
    flag: str | None  # None for a positional

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


class Verb:
    """`tool` lists the parameters that an agent sees; None means that it is no tool.

    A `task_id` that the tool does not list is the run's own card.
    """

    def __init__(self, function: Callable[..., Any], name: str, access: Access, **options: Any) -> None:
        self.function, self.name, self.access = function, name, access
        self.tool: Sequence[str] | None = options["tool"]
        self.aliases: Sequence[str] = options["aliases"]
        self.reads: bool = options["reads"]  # and changes nothing
        self.keeps_secrets: bool = options["keeps_secrets"]
        self.ends_run: bool = options["ends_run"]
        self._flags: Mapping[str, str] = options["flags"] or {}

    @property
    def is_for_workers(self) -> bool:
        return self.access is Access.WORKER

    @cached_property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").partition("\nArgs:\n")[0].strip()

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def parameters(self) -> list[Parameter]:
        section = inspect.cleandoc(self.function.__doc__ or "").partition("\nArgs:\n")[2]
        helps = dict(re.findall(r"^    (\w+): (.*(?:\n        .*)*)", section, re.MULTILINE))
        found = []
        for name, one in list(inspect.signature(self.function).parameters.items())[1:]:
            flag = self._flags.get(name, "--" + name.replace("_", "-")) if one.kind is one.KEYWORD_ONLY else None
            found.append(Parameter(name, one.annotation, one.default, " ".join(helps[name].split()), flag))
        return found


VERBS: dict[str, Verb] = {}
# Importing a module registers its verbs. The most used come first.
MODULES = [
    "crewboard.verbs.tasks",
    "crewboard.verbs.listing",
    "crewboard.verbs.verdicts",
    "crewboard.verbs.status",
    "crewboard.verbs.responses",
    "crewboard.verbs.reviews",
    "crewboard.verbs.comments",
    "crewboard.verbs.links",
    "crewboard.verbs.runs",
    "crewboard.verbs.events",
    "crewboard.verbs.attachments",
    "crewboard.verbs.backups",
    "crewboard.verbs.boards",
    "crewboard.verbs.columns",
    "crewboard.verbs.config",
    "crewboard.verbs.gc",
    "crewboard.verbs.goals",
    "crewboard.verbs.hermes_import",
    "crewboard.verbs.history",
    "crewboard.verbs.hosts",
    "crewboard.verbs.memory",
    "crewboard.verbs.profiles",
    "crewboard.verbs.purge",
    "crewboard.verbs.schedules",
    "crewboard.verbs.subscriptions",
    "crewboard.verbs.undo",
    "crewboard.verbs.workflows",
]
# Where to look first for a command, if that module's name does not start with the command's first word.
_LIKELY = {"cron": "schedules", "swarm": "workflows", **dict.fromkeys(("show", "list", "ls", "why"), "listing")}


def load(*wanted: str) -> dict[str, Verb]:
    """Every verb, or only as many as it takes to find one of `wanted`, so that a command starts sooner."""
    word = wanted[0].partition(" ")[0] if wanted else ""
    likely = [module for module in MODULES if word and module.rpartition(".")[2].startswith(_LIKELY.get(word, word))]
    for module in (*likely, *MODULES):
        if any(name in wanted for verb in VERBS.values() for name in (verb.name, *verb.aliases)):
            break
        import_module(module)
    return VERBS


def verb(
    name: str | None = None,
    *,
    access: Access = Access.PERSON,
    tool: Sequence[str] | None = None,
    ends_run: bool = False,
    reads: bool = False,
    aliases: Sequence[str] = (),
    flags: Mapping[str, str] | None = None,
    keeps_secrets: bool = False,
) -> Callable[[Function[P, R]], Function[P, R]]:
    """Register a verb. Authority and secret masking are applied here, so that no surface can skip them."""

    def register(function: Function[P, R]) -> Function[P, R]:
        title = name or function.__name__.replace("_", "-")

        @wraps(function)
        def guarded(session: Session, /, *arguments: Any, **options: Any) -> R:
            return invoke(VERBS[title], function, session, arguments, options)

        VERBS[title] = Verb(
            guarded,
            title,
            access,
            tool=tool,
            aliases=aliases,
            flags=flags,
            ends_run=ends_run,
            reads=reads,
            keeps_secrets=keeps_secrets,
        )
        return cast(Function[P, R], guarded)

    return register


def listed(ids: Ids) -> list[str]:
    return [ids] if isinstance(ids, str) else list(dict.fromkeys(ids))
