"""What every request passes first: its Host, its Origin and its token. It also sets the browser's rules."""

import asyncio
import ipaddress
from contextlib import suppress
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crewboard.access.remarks import remarks
from crewboard.domain.errors import CrewboardError, Forbidden, TooLarge
from crewboard.settings.current import SettingsReader
from crewboard.web import errors, identity

UPLOADS = "/api/upload"  # each route at or below it has its own limit
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class Guard:
    """Admits requests by the last settings that could be read, so that a mistake in them is shown only after sign-in.

    `exposed` says that the server listens beyond loopback, where it may be reached by any of its addresses.
    """

    def __init__(self, app: ASGIApp, identities: identity.Identities, settings: SettingsReader, exposed: bool) -> None:
        self._app = app
        self._identities = identities
        self._settings = settings
        self._exposed = exposed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if gathered:
                    headers["Crewboard-Remark"] = quote(" ".join(gathered), safe=" ,[]'")
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        try:
            signed_in = await asyncio.to_thread(self._admit, request)
            answer: ASGIApp = signed_in or self._app
        except CrewboardError as error:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
                return
            answer = errors.response(request, error)
        with remarks() as gathered:
            await answer(scope, receive, send_with_rules)

    def _admit(self, request: HTTPConnection) -> Response | None:
        """Return None to let the request through, or the response to a sign-in. Raises if it is refused."""
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        if not self._is_our_host(host):
            raise Forbidden("This is not one of the dashboard's host names. The setting dashboard_hosts adds more.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Forbidden("Requests from another site are refused.")
        if request.scope["path"] == "/healthz" or request.scope["path"].startswith("/join/"):
            return None
        if request.scope.get("method") == "GET" and (signed_in := self._sign_owner_in(request)):
            return signed_in
        request.state.actor = self._identities.of(request)
        self._check_size(request)
        return None

    def _sign_owner_in(self, request: HTTPConnection) -> Response | None:
        """Trade the token in the printed link for a cookie."""
        token = request.query_params.get("token")
        cookie = token and self._identities.owner_cookie(request, token)
        if not cookie:
            return None
        rest = request.url.remove_query_params("token")
        target = "/" + rest.path.lstrip("/")
        if rest.query:
            target += f"?{rest.query}"
        signed_in = RedirectResponse(target, 303)
        identity.set_cookie(signed_in, request, cookie)
        return signed_in

    def _is_our_host(self, host: str) -> bool:
        with suppress(ValueError):
            parts = urlsplit(f"//{host}")
            name = parts.hostname or ""
            _ = parts.port  # raises if it is no port number
            if name == "localhost" or name in map(str.lower, self._settings.current().settings.dashboard_hosts):
                return True
            return ipaddress.ip_address(name).is_loopback or self._exposed
        return False

    def _check_size(self, request: HTTPConnection) -> None:
        if f"{request.scope['path']}/".startswith(f"{UPLOADS}/"):
            return
        settings = self._settings.current().settings
        most = 6 * (2 * settings.text_bytes + settings.metadata_bytes) + 20 * settings.max_parents  # JSON's escapes
        if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > most:
            raise TooLarge(f"A request must state its length, and the limit is {most:,} bytes (setting text_bytes).")
