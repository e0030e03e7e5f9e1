"""One Socket Mode connection.

The SDK's own client is not used for it: that handles events out of order, and hides errors while it retries for ever.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from crewboard.chat.platforms import slack_history
from crewboard.chat.platforms.slack_api import Json
from crewboard.chat.platforms.slack_events import Reader
from crewboard.domain.chat import Incoming
from crewboard.domain.platforms import Backlog, ChatError, Receive

_ROUTINE = ("warning", "refresh_requested")  # Slack replaces a connection every few hours
_RECEIVED = "Received."
_NOT_HERE = "Nothing was done, as I cannot answer here. Invite me to this channel, or write to me directly."


class Listener:
    def __init__(
        self,
        socket: aiohttp.ClientWebSocketResponse,
        web: AsyncWebClient,
        bot: str,
        receive: Receive,
        backlog: Backlog | None,
    ) -> None:
        self._socket = socket
        self._web = web
        self._reader = Reader(web, bot)
        self._receive = receive
        self._backlog = backlog
        self._waiting: asyncio.Queue[Json] = asyncio.Queue()
        self._has_caught_up = False

    async def run(self, ready: Callable[[], object]) -> None:
        """Store and acknowledge what arrives. Return when Slack asks for a new connection, or else raise."""
        jobs = [asyncio.create_task(self._read(ready)), asyncio.create_task(self._pass_on())]
        try:
            await asyncio.gather(*jobs)
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

    async def _read(self, ready: Callable[[], object]) -> None:
        """Queue the envelopes. It goes on reading while others are stored, which is what answers Slack's pings."""
        async for frame in self._socket:
            if frame.type is not aiohttp.WSMsgType.TEXT:
                continue
            envelope = frame.json()
            if envelope["type"] == "hello":
                ready()
            elif envelope["type"] in ("slash_commands", "interactive") and not self._has_caught_up:
                await self._handle(envelope)  # its writer would be told that it failed, and repeat it
            else:
                self._waiting.put_nowait(envelope)
            if envelope["type"] == "disconnect":
                return
        self._waiting.put_nowait({"type": "disconnect"})

    async def _pass_on(self) -> None:
        if self._backlog:
            await slack_history.catch_up(self._web, self._reader, self._backlog)
        self._has_caught_up = True
        while (envelope := await self._waiting.get())["type"] != "disconnect":
            await self._handle(envelope)
        reason = envelope.get("reason")
        if reason == "link_disabled":
            raise ChatError("Socket Mode has been turned off in the Slack app's settings.")
        if reason not in _ROUTINE:
            raise ChatError(f"The connection to Slack ended ({reason or 'no reason given'}).")

    async def _handle(self, envelope: Json) -> None:
        if "envelope_id" not in envelope:
            return
        payload = envelope.get("payload", {})
        answer = {"envelope_id": envelope["envelope_id"]}
        if envelope["type"] == "events_api":
            await self._store_event(payload.get("event", {}))
        elif envelope["type"] == "interactive":
            await self._store(await self._reader.press(payload))
        elif envelope["type"] == "slash_commands":
            command = await self._reader.command(payload)
            await self._store(command)
            answer["payload"] = {"text": _RECEIVED if command else _NOT_HERE}
        with suppress(ConnectionError):  # the queue is still worth storing, and ends with the connection's failure
            await self._socket.send_json(answer)

    async def _store_event(self, event: Json) -> None:
        if event.get("type") not in ("message", "app_mention"):
            return
        message = await self._reader.message(event["channel"], event)
        await self._store(message)
        if message and self._backlog:
            await asyncio.to_thread(self._backlog.advance, slack_history.position_of(event["ts"]))

    async def _store(self, incoming: Incoming | None) -> None:
        if incoming:
            await asyncio.to_thread(self._receive, incoming)
