"""What every request passes first: its Host, its Origin and its token. It also sets the browser's rules."""

import hmac
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crewboard.access.remarks import remarks
from crewboard.domain.errors import CrewboardError, Forbidden, StorageError, TooLarge
from crewboard.settings.config_files import read_text, write_text
from crewboard.settings.current import CurrentSettings, SettingsReader
from crewboard.settings.home import Home
from crewboard.web import errors

TOKEN = "KANBAN_DASHBOARD_TOKEN"
UPLOADS = ("/api/upload", "/api/upload/create", "/api/upload/workflow")  # each has its own limit
_YEAR = 365 * 86400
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
_SIGN_IN = "Open the link that `kanban dashboard` printed, or send the header Authorization: Bearer TOKEN."


def token(home: Home, current: CurrentSettings) -> str:
    """Return the dashboard's token, making one if the home has none."""
    found = current.variables.get(TOKEN, "").strip() or read_text(home.dashboard_token).strip()
    if found:
        return found
    home.make()
    made = secrets.token_urlsafe(32)
    write_text(home.dashboard_token, made)
    return made


class Guard:
    """Admits requests by the last settings that could be read, so that a mistake in them is shown only after sign-in.

    `exposed` says that the server listens beyond loopback, where it may be reached by any of its addresses.
    """

    def __init__(self, app: ASGIApp, home: Home, settings: SettingsReader, exposed: bool) -> None:
        self._app = app
        self._home = home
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
            answer: ASGIApp = self._admit(request) or self._app
        except CrewboardError as error:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
                return
            answer = errors.response(error)
            if "text/html" in request.headers.get("accept", ""):
                answer = PlainTextResponse(str(error), answer.status_code)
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
        if request.scope["path"] == "/healthz":
            return None
        try:
            secret = token(self._home, self._settings.current())
        except (CrewboardError, OSError):
            raise StorageError(
                "The dashboard cannot read its token. `kanban dashboard` on its host says why."
            ) from None
        # Browsers share a host's cookies between its ports, so the cookie is not the token and works only here.
        cookie = f"kanban-{urlsplit('//' + host).port}"
        proof = hmac.new(secret.encode(), host.encode(), "sha256").hexdigest()
        if request.scope.get("method") == "GET" and _same(request.query_params.get("token"), secret):
            rest = request.url.remove_query_params("token")
            target = "/" + rest.path.lstrip("/")
            if rest.query:
                target += f"?{rest.query}"
            signed_in = RedirectResponse(target, 303)
            signed_in.set_cookie(cookie, proof, _YEAR, httponly=True, secure=request.url.scheme == "https")
            return signed_in
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        bearer = given.strip() if scheme.lower() == "bearer" else None
        if not (_same(bearer, secret) or _same(request.cookies.get(cookie), proof)):
            raise errors.Unauthorized(_SIGN_IN)
        self._check_size(request)
        return None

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
        if request.scope["path"] in UPLOADS:
            return
        settings = self._settings.current().settings
        most = 6 * (2 * settings.text_bytes + settings.metadata_bytes) + 20 * settings.max_parents  # JSON's escapes
        if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > most:
            raise TooLarge(f"A request must state its length, and the limit is {most:,} bytes (setting text_bytes).")


def _same(given: str | None, secret: str) -> bool:
    return given is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
