"""The verbs as a request and one reply, for surfaces that cannot stream: REST, MCP and chat."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from crewboard.access.session import Session
from crewboard.calls.all_verbs import VERBS
from crewboard.calls.registry import Parameter, Verb
from crewboard.domain import clock
from crewboard.domain.errors import TooLarge
from crewboard.domain.text import clip

if TYPE_CHECKING:
    from pydantic import BaseModel

PAGE, LARGEST_PAGE = 100, 1000
LONGEST_WAIT = 60
_LOG_CHARS = 200_000
_ENDLESS = ("watch", "tail")  # `events` is their paged form
_DEFAULTS = {"limit": PAGE, "timeout": 30}


def offered() -> dict[str, Verb]:
    """Verbs that start processes live above `verbs`, and belong to the command line alone."""
    ours = {name: verb for name, verb in VERBS.items() if verb.function.__module__.startswith("crewboard.verbs.")}
    return {name: verb for name, verb in ours.items() if name not in _ENDLESS}


def parameters(verb: Verb) -> list[Parameter]:
    return [
        one._replace(default=_DEFAULTS.get(one.name, one.default)) for one in verb.parameters if one.name != "follow"
    ]


def model(verb: Verb, *extra: Parameter, only: Collection[str] | None = None) -> "type[BaseModel]":
    """The verb's arguments, for validation and for a JSON schema."""
    from pydantic import ConfigDict, Field, create_model

    fields: dict[str, Any] = {
        one.name: (one.annotation, Field(... if one.required else one.default, description=one.help))
        for one in (*parameters(verb), *extra)
        if only is None or one.name in only
    }
    title = verb.name.title().replace(" ", "").replace("-", "") + "Arguments"
    return create_model(title, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def call(verb: Verb, session: Session, arguments: Mapping[str, Any]) -> Any:
    given = {name: value for name, value in arguments.items() if name != "follow" and value is not None}
    given = {one.name: one.default for one in parameters(verb) if one.name in _DEFAULTS} | given
    if given.get("limit", 0) > LARGEST_PAGE:
        raise TooLarge(f"A page holds at most {LARGEST_PAGE:,}. Ask for the rest page by page.")
    if clock.seconds(given.get("timeout", 0)) > LONGEST_WAIT:
        raise TooLarge(f"One call waits at most {LONGEST_WAIT} s. Call again to wait longer.")
    result = verb.function(session, **given)
    if verb.name == "log":
        return clip("".join(result), _LOG_CHARS)
    return list(result) if isinstance(result, Iterator) else result
