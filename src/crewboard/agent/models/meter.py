"""The HTTP client that carries model requests: it streams each reply, measures it, and hands the SDK the whole."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import Any

import httpx2

from crewboard.agent.models import reply_errors, streams
from crewboard.agent.models.reply_reader import ReplyReader
from crewboard.agent.models.reply_usage import ReplyUsage
from crewboard.processes import common_pages

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)
_NAMES_STREAMING = re.compile(rb"(?i)\bstream|include_usage")
_DRAIN_SECONDS = 0.25


class Meter(httpx2.AsyncClient):
    """An HTTP client for one request at a time. What each one used is in `receipt`."""

    def __init__(self, idle_seconds: float, on_text: Callable[[str], None] | None, **options: Any) -> None:
        super().__init__(**options)
        self.receipt = ReplyUsage()
        self._idle_seconds = idle_seconds
        self._on_text = on_text
        self._refused_options = 0  # how many of a stream's options, from the last, this server does not take

    async def send_uncounted(self, request: httpx2.Request) -> httpx2.Response:
        """Fetch something that is not a model's reply, and leave `receipt` as it is."""
        return await super().send(request)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Send a request as a streamed one. A server that refuses an option for that is asked again without it."""
        wanted = streams.for_path(request.url.path).options
        left_out = self._refused_options
        while True:
            added = dict(wanted[: len(wanted) - left_out])
            response = await self._exchange(_with_fields(request, added), options)
            if response.is_success:
                self._refused_options = left_out
            if not (added and response.status_code in (400, 422) and _NAMES_STREAMING.search(response.content)):
                return response
            left_out += 1
            self.receipt = ReplyUsage()

    async def _exchange(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        self.receipt.accepted = True
        try:
            async with asyncio.timeout(self._idle_seconds) as idle:
                response = await super().send(request, **{**options, "stream": True})
                self.receipt.accepted = response.is_success or response.status_code in reply_errors.TIMEOUTS
                common_pages.note()
                reader = ReplyReader(request, response, self.receipt, sdk_streams=options.get("stream", False))
                await self._read(response, reader, idle)
        except _NOT_SENT:
            self.receipt.accepted = False
            raise
        except TimeoutError:
            raise _silence(self._idle_seconds) from None
        return reader.whole()

    async def _read(self, response: httpx2.Response, reader: ReplyReader, idle: asyncio.Timeout) -> None:
        clock = asyncio.get_running_loop()
        try:
            async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
                async for chunk in chunks:
                    before = reader.progress
                    text = reader.feed(chunk)
                    if text and self._on_text:
                        self._on_text(text)
                    if reader.done:
                        await _drain(chunks)
                        return
                    if reader.progress > before:
                        idle.reschedule(clock.time() + self._idle_seconds)
        except httpx2.TransportError:
            reader.note_close()
            raise


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Read to the response's end, so that its connection can be used again. Some servers leave it open."""
    with suppress(TimeoutError, httpx2.TransportError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in chunks:
                pass


def _silence(seconds: float) -> httpx2.ReadTimeout:
    return httpx2.ReadTimeout(f"nothing of a reply came for {seconds:g} s (the setting model_idle_seconds)")


def _with_fields(request: httpx2.Request, fields: dict[str, Any]) -> httpx2.Request:
    """Return the request with more fields in its JSON body."""
    if not fields:
        return request
    body = {**json.loads(request.content), **fields}
    headers = request.headers.copy()
    del headers["content-length"]
    return httpx2.Request(request.method, request.url, headers=headers, json=body, extensions=request.extensions)
