"""What a command may do in a chat that is tied to a tenant.

Only a command that can be kept to that tenant runs, so a new verb about the whole board is refused unasked.
"""

from typing import Any

from crewboard.calls.verb import Verb
from crewboard.domain.errors import Forbidden
from crewboard.domain.text import phrase

_CARDS = ("task_id", "task_ids", "child_id")  # `Session.card` finds only the tenant's
# These ask `Actor.sees` themselves, or show nobody's work.
_GROUPS = ("cron", "memory", "profiles")
_SUBSCRIPTIONS = ("notify-subscribe", "notify-unsubscribe")  # the outbox withholds the notices of others from this chat


def confined(verb: Verb, given: dict[str, Any], tenant: str) -> dict[str, Any]:
    """Return the arguments that keep a command to the tenant, or refuse it."""
    if (given.get("tenant") or tenant).strip() != tenant:
        raise Forbidden(phrase('This chat is tied to the tenant "{tenant}", and works for no other.', tenant=tenant))
    arguments = dict(given)
    if given.get("idempotency_key"):  # or it could return another tenant's card
        arguments["idempotency_key"] = f"{tenant}:{given['idempotency_key']}"
    if any(parameter.name == "tenant" for parameter in verb.parameters):
        return arguments | {"tenant": tenant}
    names_card = any(given.get(name) for name in _CARDS)
    subscribes_itself = verb.name in _SUBSCRIPTIONS and "chat_id" not in given
    if names_card or subscribes_itself or verb.name.partition(" ")[0] in _GROUPS:
        return arguments
    raise Forbidden(
        phrase(
            'This chat is tied to the tenant "{tenant}", and that covers the whole board. '
            "Name a card if the command takes one, or use a chat that is not tied.",
            tenant=tenant,
        )
    )
