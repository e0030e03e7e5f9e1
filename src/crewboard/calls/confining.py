"""What a call may be given and return, if its caller is no admin, is held to tenants or is in a chat.

What such a caller reads is narrowed by `board/tenant_view.py`. A call that writes must name a card or a tenant,
so a new verb that changes the whole board is refused unasked.
"""

import re
from dataclasses import replace
from inspect import signature
from typing import Any

from crewboard.access.actor import Actor
from crewboard.calls.verb import Verb
from crewboard.domain.chat import Uploads
from crewboard.domain.errors import Forbidden
from crewboard.domain.text import phrase
from crewboard.settings.platforms import WEBHOOK

_CARDS = ("task_id", "task_ids", "child_id", "goal_id")  # `Session.card` finds only those that the caller sees


def confined(verb: Verb, actor: Actor, given: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments that keep a call within the actor's bounds, or refuse it."""
    if not verb.reads and not actor.has("admin"):
        _refuse_the_host(verb, given)
    if not actor.tenants or verb.minds_tenants:
        return given
    tenant = (given.get("tenant") or "").strip()
    if tenant:
        actor.require_tenant(tenant)
    if verb.reads or tenant or any(given.get(name) for name in _CARDS):
        return given
    if any(parameter.name == "tenant" for parameter in verb.parameters):
        actor.require_tenant(actor.tenant)
        return given | {"tenant": actor.tenant}
    raise whole_board(actor)


def can_be_confined(verb: Verb, actor: Actor) -> bool:
    """Return whether any call of the verb keeps within the actor's tenants."""
    if not actor.tenants or verb.minds_tenants or verb.reads:
        return True
    return any(name in (*_CARDS, "tenant") for name in signature(verb.body).parameters)


def without_tokens(result: Any) -> Any:
    """Cut each webhook's URL to its scheme and host, since the rest often holds a token."""
    if isinstance(result, list):
        return [without_tokens(one) for one in result]
    if getattr(result, "platform", None) == WEBHOOK.name:
        return replace(result, chat_id=re.sub(r"(?s)://(?:[^/?#]*@)?([^/?#]*).*", r"://\1/…", result.chat_id))
    return result


def whole_board(actor: Actor) -> Forbidden:
    return Forbidden(
        phrase(
            "Your access here is held to {tenants}, and that covers the whole board. "
            "Name a card if the command takes one.",
            tenants=", ".join(actor.tenants),
        )
    )


def _refuse_the_host(verb: Verb, given: dict[str, Any]) -> None:
    """Refuse arguments that would have the host read one of its files, or call a URL."""
    for parameter in verb.parameters:
        value = given.get(parameter.name)
        if value and parameter.traits.names_host_file and not isinstance(value, Uploads):
            raise Forbidden(phrase("Only an admin may name the host's files. Upload the file instead."))
    if (given.get("platform") or "").strip().lower() == WEBHOOK.name:
        raise Forbidden(phrase("Only an admin may name a webhook."))
