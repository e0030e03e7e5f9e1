"""Who a request comes from: the owner, by the home's token or its cookie, or a person, by theirs."""

import hmac
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response

from crewboard.access import sign_in
from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError, StorageError, phrase
from crewboard.settings.config_files import read_text, write_text
from crewboard.settings.current import CurrentSettings, SettingsReader
from crewboard.settings.home import Home
from crewboard.web.errors import Unauthorized

TOKEN = "KANBAN_DASHBOARD_TOKEN"
_YEAR = 365 * 86400
_SIGN_IN = phrase(
    "Open your invitation or the link that `kanban dashboard` printed, or send the header Authorization: Bearer TOKEN."
)
_REFUSAL_NOTED_EVERY = 60  # seconds for each credential, as a page that was left open asks again and again


def owner_token(home: Home, current: CurrentSettings, *, fill_empty: bool = True) -> str:
    """Return the owner's token, making one if the home has none.

    Without `fill_empty`, an empty file is left as it is, and gives a token that nobody has.
    """
    was_there = home.dashboard_token.exists()
    found = current.variables.get(TOKEN, "").strip() or read_text(home.dashboard_token).strip()
    if found:
        return found
    home.make()
    made = secrets.token_urlsafe(32)
    if fill_empty or not was_there:
        write_text(home.dashboard_token, made)
    return made


class Identities:
    """Tells who is asking. It keeps no answer, so what is revoked on any host is refused at once. Its methods block."""

    def __init__(self, server: Session, settings: SettingsReader) -> None:
        self._server = server
        self._settings = settings
        self._owner = server.actor.through(Surface.HTTP)
        self._refused_at: dict[str, float] = {}

    def of(self, request: HTTPConnection) -> Actor:
        """Return the actor of the request's token, or else of its cookie. Raises if that lets nobody in."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        bearer = given.strip() if scheme.lower() == "bearer" else ""
        cookie = request.cookies.get(cookie_name(request), "")
        if not bearer and not cookie:
            raise Unauthorized(_SIGN_IN)
        with _undisclosed():
            if _same(bearer, self._token()):
                return self._owner
            # A person's token is never made wider by a cookie that comes with it.
            is_personal = bearer.startswith(sign_in.PREFIX)
            if not is_personal and _same(cookie, self._proof(request)):
                return self._owner
            with self._server.on(self._server.board) as session:
                holder = sign_in.by_token(session, bearer) if is_personal else sign_in.by_cookie(session, cookie)
        if holder and holder.is_admitted:
            return holder.actor
        self._note_refusal(holder)
        raise Unauthorized(_SIGN_IN)

    def confirm(self, request: HTTPConnection) -> None:
        """Raise if a socket, or a request that has waited, would not be let in now with the same access."""
        if self.of(request) != request.state.actor:
            raise Unauthorized("Your access has changed. Ask again.")

    def owner_cookie(self, request: HTTPConnection, token: str) -> str | None:
        """Return the cookie that the owner's token is traded for, or None if it is not that token."""
        with _undisclosed():
            if not _same(token, self._token()):
                self._note_refusal(None)
                return None
            sign_in.record(self._server, self._owner, "the owner's link", is_admitted=True)
            return self._proof(request)

    def invited(self, secret: str) -> str:
        """Return the name of the person whom an invitation is for. Raises if it does not work."""
        with _undisclosed(), self._server.on(self._server.board) as session:
            holder = sign_in.by_invite(session, secret)
        if holder and holder.is_admitted:
            return holder.actor.name
        self._note_refusal(holder)
        raise Unauthorized(phrase("This link has been used or has expired. Ask for a new one."))

    def _token(self) -> str:
        """The file is empty for a moment while a person writes a new token in it."""
        return owner_token(self._server.home, self._settings.current(), fill_empty=False)

    def _proof(self, request: HTTPConnection) -> str:
        """Browsers share a host's cookies between its ports, so the cookie is not the token and works only here."""
        return hmac.new(self._token().encode(), request.headers["host"].lower().encode(), "sha256").hexdigest()

    def _note_refusal(self, holder: sign_in.Holder | None) -> None:
        key = holder.credential if holder else ""
        now = time.monotonic()
        if key in self._refused_at and now - self._refused_at[key] < _REFUSAL_NOTED_EVERY:
            return
        self._refused_at[key] = now
        if holder:
            sign_in.record(self._server, holder.actor, holder.subject, is_admitted=False)
        else:
            sign_in.record(self._server, Actor.person(Surface.HTTP, "(unknown)"), "", is_admitted=False)


def confirm(request: HTTPConnection) -> None:
    request.app.state.identities.confirm(request)


def cookie_name(request: HTTPConnection) -> str:
    return f"kanban-{urlsplit('//' + request.headers['host']).port}"


def set_cookie(response: Response, request: HTTPConnection, value: str, seconds: int = _YEAR) -> None:
    response.set_cookie(cookie_name(request), value, seconds, httponly=True, secure=request.url.scheme == "https")


@contextmanager
def _undisclosed() -> Iterator[None]:
    """Keep an error's words, which name paths and settings, from someone who is not signed in."""
    try:
        yield
    except (CrewboardError, OSError):
        raise StorageError("The dashboard cannot read its tokens. `kanban doctor` on its host says why.") from None


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
