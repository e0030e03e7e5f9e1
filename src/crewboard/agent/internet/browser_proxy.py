"""A SOCKS5 proxy that holds a browser to the address rule.

Playwright's own interception misses redirects, and leaves the browser to look names up again.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from typing import Self

from crewboard.agent.internet import addresses
from crewboard.domain.errors import CrewboardError, Forbidden

_NO_PASSWORD = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_CONNECTED = b"\x05\x02\x00\x01" + bytes(6)
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"  # the only request that Chromium makes, for numeric addresses too


class Proxy:
    def __init__(self, allowed: list[str]) -> None:
        self.refusals: set[str] = set()
        self._allowed = allowed
        self._relays: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _relay(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(_NO_PASSWORD)
            if await reader.readexactly(4) != _CONNECT_BY_NAME:
                return
            host = (await reader.readexactly((await reader.readexactly(1))[0])).decode(errors="replace")
            far = await self._connect(host, int.from_bytes(await reader.readexactly(2)))
            writer.write(_CONNECTED if far else _NOT_CONNECTED)
            if far:
                await asyncio.gather(_copy(reader, far[1]), _copy(far[0], writer))

    async def _connect(self, host: str, port: int) -> tuple[StreamReader, StreamWriter] | None:
        try:
            for address in await addresses.resolve(host, port, self._allowed):
                with suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), 10)
        except Forbidden as refusal:
            self.refusals.add(str(refusal))
        except CrewboardError:
            return None
        return None


async def _copy(source: StreamReader, target: StreamWriter) -> None:
    with closing(target), suppress(OSError):
        while data := await source.read(65536):
            target.write(data)
            await target.drain()
