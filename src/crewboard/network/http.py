"""The HTTP client that everything uses. Each request takes its own route, on connections that TCP keeps alive."""

import socket
import ssl
from collections.abc import Mapping
from functools import cache
from typing import Any

import certifi
import httpx2
from socksio import ProtocolError

from crewboard.domain.errors import Invalid
from crewboard.network import proxies
from crewboard.network.proxies import Proxy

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
        request.extensions = {**request.extensions, "trace": _keep_alive}
        try:
            return await self._pools[proxy].handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, ProtocolError) as error:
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


async def _keep_alive(event: str, details: dict[str, Any]) -> None:
    """Set the options on each new socket. httpx's own `socket_options` leaves out those to a SOCKS proxy."""
    if event.endswith(".connect_tcp.complete"):
        for option in _KEEPALIVE:
            details["return_value"].get_extra_info("socket").setsockopt(*option)
