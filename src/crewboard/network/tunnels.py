"""TCP connections through a proxy, for what is not an HTTP request of our own client."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy as SocketProxy
from python_socks.async_.asyncio.v2 import Proxy as StreamProxy

from crewboard.network import http
from crewboard.network.proxies import Proxy

SECONDS = 10

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def open_streams(host: str, port: int, proxy: Proxy | None) -> Streams:
    """Connect, through the proxy if there is one. Every failure is an `OSError`."""
    if not proxy:
        return await asyncio.wait_for(asyncio.open_connection(host, port), SECONDS)
    with _explained(proxy):
        stream = await StreamProxy(**options(proxy)).connect(host, port, timeout=SECONDS)
    return stream.reader, stream.writer


async def open_socket(host: str, port: int, proxy: Proxy) -> socket.socket:
    """Connect through a proxy that is not itself reached over TLS. Every failure is an `OSError`."""
    with _explained(proxy):
        return await SocketProxy(**options(proxy)).connect(host, port, timeout=SECONDS)


def options(proxy: Proxy) -> dict[str, Any]:
    """Return the proxy as python-socks and aiohttp-socks take it."""
    chosen: dict[str, Any] = {
        "proxy_type": ProxyType.SOCKS5 if proxy.is_socks else ProxyType.HTTP,
        "host": proxy.host,
        "port": proxy.port,
        "username": proxy.user or None,
        "password": proxy.password or None,
        "rdns": True,
    }
    if proxy.scheme == "https":
        chosen["proxy_ssl"] = http.tls()
    return chosen


@contextmanager
def _explained(proxy: Proxy) -> Iterator[None]:
    try:
        yield
    except (ProxyError, OSError) as error:
        raise ConnectionError(proxy.failure(error)) from None
