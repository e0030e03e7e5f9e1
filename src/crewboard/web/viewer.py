"""The person who is looking: their language, their time zone, and what they may do."""

from contextvars import ContextVar
from datetime import tzinfo

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from crewboard.access.actor import Actor
from crewboard.calls.confining import can_be_confined
from crewboard.calls.registry import load
from crewboard.calls.verb import LEAST_ACCESS
from crewboard.domain import zones
from crewboard.settings.config import LANGUAGES

VERBS = load()
_request: ContextVar[HTTPConnection] = ContextVar("request")


class Remembering:
    """Keeps the request at hand, so that a macro or a filter need not be given it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            _request.set(HTTPConnection(scope))  # each request is a task, with a context of its own
        await self._app(scope, receive, send)


def language() -> str:
    """Return the language that the switch chose, or else the first of the browser's that the dashboard has."""
    request = _request.get(None)
    if request is None:
        return "en"
    wanted = [request.cookies.get("kanban-language", ""), *request.headers.get("accept-language", "").split(",")]
    codes = (one.partition(";")[0].partition("-")[0].strip().lower() for one in wanted)
    return next((code for code in codes if code in LANGUAGES), "en")


def zone() -> tzinfo | None:
    """Return the browser's time zone. Until its script has told it, return None, which means this machine's."""
    request = _request.get(None)
    return zones.exact(request.cookies.get("kanban-zone", "")) if request else None


def zone_name() -> str:
    return str(zone() or "")


def may(name: str) -> bool:
    """Return whether the viewer's access has this verb."""
    verb = VERBS[name]
    actor: Actor = _request.get().state.actor
    if actor.commands and name not in actor.commands:
        return False
    return actor.has(LEAST_ACCESS[verb.permission]) and can_be_confined(verb, actor)
