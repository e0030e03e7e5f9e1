"""Who may call a verb: by their access, their token, and the surface that they use."""

from collections.abc import Mapping
from typing import Any

from crewboard.access.actor import Actor, Surface
from crewboard.calls.verb import LEAST_ACCESS, Permission, Verb
from crewboard.domain import clock
from crewboard.domain.chat import Uploads
from crewboard.domain.errors import Forbidden, TooLarge
from crewboard.domain.text import phrase

LARGEST_PAGE = 1000
LONGEST_WAIT = 60
_ONE_REPLY = (Surface.HTTP, Surface.CHAT, Surface.MCP)  # they cannot stream, so a reply must be small and prompt


def authorise(verb: Verb, actor: Actor) -> None:
    """Refuse a verb that is beyond the actor's access."""
    if actor.is_run and not verb.for_runs:
        raise Forbidden(f'Only a person may use "{verb.name}". To ask one, block your card with the question.')
    if verb.permission is Permission.ADMIN and not actor.is_person:
        raise Forbidden(f'Only a person may use "{verb.name}".')
    actor.require(LEAST_ACCESS[verb.permission])


def check_token(verb: Verb, actor: Actor) -> None:
    """Refuse a verb that the actor's token is not for."""
    if actor.commands and verb.name not in actor.commands:
        raise Forbidden(f"This token may call only: {', '.join(actor.commands)}.")


def check_surface(verb: Verb, surface: Surface, given: Mapping[str, Any]) -> None:
    """Refuse a verb, or an argument, that this surface does not have."""
    if surface not in verb.surfaces:
        raise Forbidden(phrase('"{name}" works only at the host\'s command line.', name=verb.name))
    if surface not in _ONE_REPLY or not verb.is_listed_on(surface):
        return
    for parameter in verb.parameters:
        value = given.get(parameter.name)
        if not value:
            continue
        if parameter.traits.names_host_file and surface is Surface.CHAT and not isinstance(value, Uploads):
            raise Forbidden(phrase("A command from chat cannot name the host's files."))
        if parameter.traits.is_page_size and value > LARGEST_PAGE:
            raise TooLarge(f"A page holds at most {LARGEST_PAGE:,}. Ask for the rest page by page.")
        if parameter.traits.is_wait and clock.seconds(value) > LONGEST_WAIT:
            raise TooLarge(f"One call waits at most {LONGEST_WAIT} s. Call again to wait longer.")
