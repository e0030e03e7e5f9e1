"""What makes a request act once: one that repeats an `Idempotency-Key` is given the first one's reply."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crewboard.access.session import Session
from crewboard.calls import remote
from crewboard.calls.verb import Verb
from crewboard.services import repeats

HEADER = "Idempotency-Key"
KEPT_SECONDS = 3600
MOST_KEPT = 1000


@dataclass
class _Attempt:
    began: float = field(default_factory=time.monotonic)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    reply: list[Message] | None = None


def call(request: Request, verb: Verb, session: Session, arguments: Mapping[str, Any]) -> Any:
    """Call a verb. The board keeps the request's key, so that holds across restarts and hosts.

    A verb that stores a key with its card gives that card again. Any other refuses the repeat.
    """
    key = request.headers.get(HEADER)
    if not key or verb.reads:
        return remote.call(verb, session, arguments)
    own = sha256(f"{request.state.actor.name} {verb.name} {key}".encode()).hexdigest()[:32]
    if stored := {one.name: own for one in verb.parameters if one.traits.is_idempotency_key}:
        return remote.call(verb, session, {**stored, **arguments})
    with repeats.refused(session, own):
        return remote.call(verb, session, arguments)


class Once:
    """Keeps replies in memory only, since one may hold a new token. A refusal is not kept, so it can be tried again."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._attempts: dict[object, _Attempt] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = scope.get("method") == "POST" and Headers(scope=scope).get(HEADER)
        actor = scope.get("state", {}).get("actor")
        if not key or not actor:
            await self._app(scope, receive, send)
            return
        self._forget_old()
        attempt = self._attempts.setdefault((actor, scope["path"], scope["query_string"], key), _Attempt())
        async with attempt.turn:
            reply = attempt.reply or await self._reply(scope, receive)
            if reply[0]["status"] < 400:
                attempt.reply = reply
        for message in reply:
            await send(dict(message))

    async def _reply(self, scope: Scope, receive: Receive) -> list[Message]:
        messages = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)
        return messages

    def _forget_old(self) -> None:
        for key, attempt in list(self._attempts.items()):
            if len(self._attempts) <= MOST_KEPT and time.monotonic() - attempt.began < KEPT_SECONDS:
                return
            del self._attempts[key]
