"""The verbs as a request and one reply, for surfaces that cannot stream: REST, MCP and chat."""

from collections.abc import Iterator, Mapping
from types import GenericAlias
from typing import Any, get_args, get_origin

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.parameters import Parameter
from crewboard.calls.registry import load
from crewboard.calls.verb import Verb
from crewboard.domain.text import clip

PAGE = 100
_LOG_CHARS = 200_000
_DEFAULT_WAIT = 30


def offered(surface: Surface = Surface.HTTP) -> dict[str, Verb]:
    """Return the verbs that a surface lists."""
    return {name: verb for name, verb in load().items() if verb.is_listed_on(surface)}


def parameters(verb: Verb) -> list[Parameter]:
    """Return the parameters that a remote call has, with its defaults."""
    defaults = _defaults(verb)
    kept = (one for one in verb.parameters if not one.traits.is_endless)
    return [one._replace(default=defaults.get(one.name, one.default)) for one in kept]


def _defaults(verb: Verb) -> dict[str, int]:
    """Return the defaults that keep a reply small and prompt."""
    defaults = {}
    for one in verb.parameters:
        if one.traits.is_page_size:
            defaults[one.name] = PAGE
        elif one.traits.is_wait:
            defaults[one.name] = _DEFAULT_WAIT
    return defaults


def next_page(verb: Verb, arguments: Mapping[str, Any], result: Any) -> dict[str, int] | None:
    """Return the arguments that change for the next page, or None if this result is the last."""
    if not verb.next_page or not result:
        return None
    size = next(arguments.get(one.name) or PAGE for one in verb.parameters if one.traits.is_page_size)
    return verb.next_page(arguments, result) if len(result) == size else None


def result_type(verb: Verb) -> Any:
    """Return the type of what `call` returns."""
    if verb.yields_text:
        return str
    if get_origin(verb.returns) is Iterator:
        return GenericAlias(list, get_args(verb.returns))
    return verb.returns


def call(verb: Verb, session: Session, arguments: Mapping[str, Any]) -> Any:
    """Call a verb, and gather its result into one value."""
    endless = {one.name for one in verb.parameters if one.traits.is_endless}
    given = {name: value for name, value in arguments.items() if name not in endless and value is not None}
    given = _defaults(verb) | given
    result = verb.function(session, **given)
    if verb.yields_text:
        return clip("".join(result), _LOG_CHARS)
    return list(result) if isinstance(result, Iterator) else result
