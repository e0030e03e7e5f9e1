"""The HTTP client that everything uses. Each request takes its own route, on connections that TCP keeps alive."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import certifi
import httpx2
from socksio import ProtocolError

from crewboard.domain.errors import Invalid
from crewboard.network import proxies
from crewboard.network.proxies import Proxy

SOCKS_SECONDS = 15
# NAT forgets a silent connection after as little as 60 seconds.
_IDLE_OPTION = getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", 0)  # Linux, macOS
_KEEPALIVE = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, _IDLE_OPTION, 30),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 15),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 4),
)


def client(variables: Mapping[str, str], **options: Any) -> httpx2.AsyncClient:
    """Return a client that follows the proxy settings in `variables`. `options` are those of `httpx2.AsyncClient`."""
    return httpx2.AsyncClient(transport=Transport(variables), **options)


@cache
def tls() -> ssl.SSLContext:
    """Return the TLS context, which workers inherit. The default one would read the roots at each connection."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # Python on macOS may come with no roots of its own
    return context


class Transport(httpx2.AsyncBaseTransport):
    """Sends each request by its route. Any trouble with a proxy or its setting is a `ProxyError` that names it."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._pools: dict[Proxy | None, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            proxy = proxies.for_url(str(request.url), self._variables)
        except Invalid as error:
            raise httpx2.ProxyError(str(error)) from None
        if proxy not in self._pools:
            self._pools[proxy] = httpx2.AsyncHTTPTransport(verify=tls(), proxy=proxy.url if proxy else None)
        if proxy:
            request.headers.update(proxy.headers_for(str(request.url)))
        try:
            return await _send(self._pools[proxy], request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, ProtocolError, TimeoutError) as error:
            if not proxy:
                raise
            failure = proxy.failure(error)
        # Raised out here so that it has no cause, which a caller would report in its place.
        raise httpx2.ProxyError(failure)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def why_failed(error: Exception) -> str:
    """Return a reason that is safe to show. The words of errors other than a proxy's may quote a URL with a key."""
    return str(error) if isinstance(error, httpx2.ProxyError) else type(error).__name__


async def _send(pool: httpx2.AsyncHTTPTransport, request: httpx2.Request) -> httpx2.Response:
    async with asyncio.timeout(None) as deadline:
        request.extensions = {**request.extensions, "trace": partial(_on_event, deadline)}
        return await pool.handle_async_request(request)


async def _on_event(deadline: asyncio.Timeout, event: str, details: dict[str, Any]) -> None:
    """Add what httpx leaves out for a SOCKS proxy: socket options, and a limit on the wait for its answer."""
    if event.endswith(".connect_tcp.complete"):
        for option in _KEEPALIVE:
            details["return_value"].get_extra_info("socket").setsockopt(*option)
    elif event == "socks.setup_socks5_connection.started":
        deadline.reschedule(asyncio.get_running_loop().time() + SOCKS_SECONDS)
    elif event == "socks.setup_socks5_connection.complete":
        deadline.reschedule(None)
