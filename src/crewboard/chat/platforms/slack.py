"""Slack, over Socket Mode."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crewboard.chat.formatting import slack as formatting
from crewboard.domain.chat import Address, Button, ChatFile
from crewboard.domain.errors import Invalid
from crewboard.domain.extras import extra
from crewboard.domain.formatted import Span
from crewboard.domain.platforms import Backlog, ChatError, Connection, Link, Receive, Undeliverable, fitting
from crewboard.network import http, proxies
from crewboard.settings.platforms import SLACK

with extra("slack"):
    import aiohttp
    from slack_sdk.web.async_client import AsyncWebClient

    from crewboard.chat.platforms import slack_api, slack_events, slack_files, slack_socket
    from crewboard.chat.platforms.slack_api import BAD_APP_TOKEN, explained

_PING_SECONDS = 20
_SOCKET_TIMEOUT = aiohttp.ClientWSTimeout(ws_close=1)
_WORKING = "eyes"  # a reaction, as a bot cannot show that it is typing


def connect(variables: Mapping[str, str]) -> Connection:
    if not variables.get("SLACK_APP_TOKEN"):
        raise Invalid("Slack needs its app-level token (xapp-…) too: kanban config set SLACK_APP_TOKEN -")
    root = SLACK.root(variables).removesuffix("/api")
    return Slack(variables["SLACK_BOT_TOKEN"], variables["SLACK_APP_TOKEN"], root, proxies.for_url(root, variables))


class Slack:
    text_limit = formatting.TEXT_LIMIT
    file_limit = slack_files.LIMIT
    download_limit = slack_files.LIMIT

    def __init__(self, bot_token: str, app_token: str, root: str, proxy: proxies.Proxy | None) -> None:
        self._bot_token = bot_token
        self._app_token = app_token
        self._root = root
        self._proxy = proxy
        self._opened: aiohttp.ClientSession | None = None

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        with explained():
            me = await self._web.auth_test()
        if not me["bot_id"]:  # with a person's token it would read their chats, and answer as them
            raise ChatError("SLACK_BOT_TOKEN is not a bot's. Copy the one that begins xoxb- from OAuth & Permissions.")
        while True:
            with explained(BAD_APP_TOKEN):
                url = (await self._web.apps_connections_open(app_token=self._app_token))["url"]
                socket = await self._session.ws_connect(
                    url, heartbeat=_PING_SECONDS, timeout=_SOCKET_TIMEOUT, ssl=http.tls()
                )
            async with socket:
                await slack_socket.Listener(socket, self._web, me["user_id"], receive, backlog).run(ready)

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        return await self.send_formatted(to, [Span(text)], key, buttons)

    def fits(self, spans: Sequence[Span]) -> bool:
        return formatting.fits(spans)

    async def send_formatted(self, to: Address, spans: Sequence[Span], key: str, buttons: Sequence[Button] = ()) -> str:
        with explained():
            sent = await self._web.chat_postMessage(
                channel=to.chat_id,
                thread_ts=to.thread_id or None,
                mrkdwn=False,
                unfurl_links=False,
                unfurl_media=False,
                **formatting.message(spans, fitting(buttons)),
            )
        return str(sent["ts"])

    async def send_file(self, to: Address, path: Path, key: str) -> str:
        """Send a file and return its id. Slack makes its message later, and does not say which that is."""
        data = await asyncio.to_thread(path.read_bytes)
        if not data:
            raise Undeliverable("Slack takes no empty file.")
        with explained():
            sent = await self._web.files_upload_v2(
                channel=to.chat_id, thread_ts=to.thread_id or None, file=data, filename=path.name, title=path.name
            )
        return str(sent["file"]["id"])

    async def keep_typing(self, to: Address, message_key: str) -> None:
        timestamp = slack_events.timestamp_in(message_key)
        if not timestamp:
            return
        web = self._web
        try:
            with suppress(slack_api.Refused), explained():  # it is there already, or the optional scope is missing
                await web.reactions_add(channel=to.chat_id, timestamp=timestamp, name=_WORKING)
            await asyncio.Event().wait()
        finally:
            with suppress(ChatError), explained():
                if self._opened:
                    await web.reactions_remove(channel=to.chat_id, timestamp=timestamp, name=_WORKING)

    async def send_editable(self, to: Address, text: str, key: str) -> str:
        return await self.send(to, text, key)

    async def edit(self, to: Address, message_id: str, text: str) -> None:
        with explained():
            await self._web.chat_update(channel=to.chat_id, ts=message_id, **formatting.message([Span(text)]))

    async def locate(self, file: ChatFile) -> Link:
        return await slack_files.locate(self._web, self._root, file)

    async def close(self) -> None:
        opened = self._opened
        self._opened = None
        if opened:
            await opened.close()

    @property
    def _session(self) -> aiohttp.ClientSession:
        """It is opened on first use, as it needs a running loop."""
        if not self._opened:
            self._opened = slack_api.session(self._proxy)
        return self._opened

    @property
    def _web(self) -> AsyncWebClient:
        return slack_api.client(self._bot_token, self._root, self._session)
