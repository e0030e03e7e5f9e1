"""Proxies on loopback that hold their clients to the address rule, and take the user's route."""

import asyncio
from abc import ABC, abstractmethod
from asyncio import StreamReader, StreamWriter
from collections.abc import Mapping
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import Self

from crewboard.domain.errors import CrewboardError
from crewboard.network import addresses, tunnels
from crewboard.network.addresses import Target

_NO_PASSWORD = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_CONNECTED = b"\x05\x02\x00\x01" + bytes(6)
_CONNECT = b"\x05\x01\x00"
_ADDRESS_BYTES = {1: 4, 4: 16}  # by the request's type of address. Any other is a name
_TLS_HANDSHAKE = b"\x16"


class Relay(ABC):
    """A proxy that keeps the address rule, whatever protocol its clients speak."""

    def __init__(self, allowed: list[str], variables: Mapping[str, str]) -> None:
        self._allowed = allowed
        self._variables = variables
        self._relays: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def _converse(self, reader: StreamReader, writer: StreamWriter) -> None:
        """Read a client's request, and carry it out or refuse it."""

    async def _close(self, server: asyncio.Server) -> None:
        server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        relay = asyncio.create_task(self._serve(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            await self._converse(reader, writer)

    async def _relay(self, host: str, port: int, reader: StreamReader, writer: StreamWriter, connected: bytes) -> None:
        """Join the client to the host. `connected` tells the client that it may speak."""
        targets = await addresses.resolve(host, port, self._allowed, self._variables)
        if targets[0].needs_tls:
            writer.write(connected)  # the client shows what it speaks only after this
            if await reader.readexactly(1) != _TLS_HANDSHAKE:
                raise addresses.NeedsTls(host, port)
            far_reader, far_writer = await _connect(host, port, targets)
            far_writer.write(_TLS_HANDSHAKE)
        else:
            far_reader, far_writer = await _connect(host, port, targets)
            writer.write(connected)
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _forward(self, host: str, port: int, reader: StreamReader, writer: StreamWriter, head: bytes) -> None:
        """Send the start of a plain HTTP request to the host, and join the client to it for the rest."""
        targets = await addresses.resolve(host, port, self._allowed, self._variables)
        if targets[0].needs_tls:
            raise addresses.NeedsTls(host, port)
        far_reader, far_writer = await _connect(host, port, targets)
        far_writer.write(head)
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


class Guard(Relay):
    """The SOCKS5 proxy of the browser and web_fetch.

    Playwright's own interception misses redirects, and leaves the browser to look names up again.
    """

    def __init__(self, allowed: list[str], variables: Mapping[str, str]) -> None:
        super().__init__(allowed, variables)
        self.failures: dict[tuple[str, int], CrewboardError] = {}  # by host and port

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close(self._server)

    async def _converse(self, reader: StreamReader, writer: StreamWriter) -> None:
        await _read_counted(reader, skip=1)
        writer.write(_NO_PASSWORD)
        if await reader.readexactly(3) != _CONNECT:
            return
        host = await _read_host(reader)
        port = int.from_bytes(await reader.readexactly(2))
        try:
            await self._relay(host, port, reader, writer, _CONNECTED)
        except CrewboardError as failure:
            self.failures[host, port] = failure
            writer.write(_NOT_CONNECTED)


async def _connect(host: str, port: int, targets: list[Target]) -> tunnels.Streams:
    reason = ""
    for target in targets:
        try:
            return await tunnels.open_streams(target.host, port, target.proxy)
        except OSError as error:
            reason = str(error) or type(error).__name__
    raise CrewboardError(f"{host} could not be reached: {reason}")


async def _read_host(reader: StreamReader) -> str:
    (kind,) = await reader.readexactly(1)
    if kind in _ADDRESS_BYTES:
        return str(ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
    return (await _read_counted(reader)).decode(errors="replace")


async def _read_counted(reader: StreamReader, skip: int = 0) -> bytes:
    """Read a field that starts with its length, after `skip` other bytes."""
    start = await reader.readexactly(skip + 1)
    return await reader.readexactly(start[-1])


async def _copy(source: StreamReader, target: StreamWriter) -> None:
    with closing(target), suppress(OSError):
        while data := await source.read(65536):
            target.write(data)
            await target.drain()
