"""Discord, over its gateway and with no privileged intent."""

import asyncio
import hashlib
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crewboard.chat.formatting import discord as formatting
from crewboard.domain.chat import Address, Button, ChatFile, Incoming
from crewboard.domain.extras import extra
from crewboard.domain.formatted import Span
from crewboard.domain.platforms import Backlog, ChatError, Connection, Link, Receive, Throttled, Undeliverable, fitting
from crewboard.network import proxies, tunnels
from crewboard.settings.platforms import DISCORD

with extra("discord"):
    import aiohttp
    import aiohttp_socks
    import discord
    import yarl
    from discord.gateway import DiscordWebSocket
    from discord.http import INTERNAL_API_VERSION, Route

    from crewboard.chat.platforms import discord_files, discord_history

log = logging.getLogger(__name__)
# Or the SDK logs that "voice will NOT be supported". It means calls, but a reader would think of voice notes.
discord.VoiceClient.warn_nacl = False
discord.VoiceClient.warn_dave = False

_COMMAND: Any = {
    "name": "kanban",
    "description": "Run a command on the board",
    "options": [{"type": 3, "name": "text", "description": "For example: list, or create Write the report"}],
}
_BAD_TOKEN = "Discord refused DISCORD_BOT_TOKEN. Copy a new one from the Bot page of the Developer Portal."
_TYPING_SECONDS = 8  # Discord shows it for ten
_KNOWN_CHATS = 1000


class _NewSession:
    """The place among the events at which a session began. Discord does not deliver what came before it."""


def connect(variables: Mapping[str, str]) -> Connection:
    root = DISCORD.root(variables)
    return Discord(variables["DISCORD_BOT_TOKEN"], root, proxies.for_url(root, variables))


class Discord:
    text_limit = 1000  # half of Discord's, since escaping Markdown can double a text
    file_limit = 10 << 20
    download_limit = discord_files.LIMIT

    def __init__(self, token: str, root: str, proxy: proxies.Proxy | None) -> None:
        self._token = token
        self._root = root
        self._proxy = proxy
        self._sender: discord.Client | None = None
        self._logging_in = asyncio.Lock()
        # Discord does not deliver again, so what could not be stored waits here for the next `listen`.
        self._waiting: deque[discord.Message | discord.Interaction | _NewSession] = deque()

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        with _explained():
            client = await self._log_in()
        arrived = asyncio.Event()

        async def queue(event: discord.Message | discord.Interaction) -> None:
            if _is_for_bot(event, client):
                self._waiting.append(event)
                arrived.set()

        async def connected() -> None:
            self._waiting.append(_NewSession())
            arrived.set()
            ready()

        for name, handler in {"on_message": queue, "on_interaction": queue, "on_connect": connected}.items():
            setattr(client, name, handler)
        jobs = [
            asyncio.create_task(_stay_connected(client)),
            asyncio.create_task(self._pass_on(client, receive, backlog, arrived)),
        ]
        try:
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
            await client.close()

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        return await self.send_formatted(to, [Span(text)], key, buttons)

    def fits(self, spans: Sequence[Span]) -> bool:
        return formatting.fits(spans)

    async def send_formatted(self, to: Address, spans: Sequence[Span], key: str, buttons: Sequence[Button] = ()) -> str:
        return await self._post(to, key, content=formatting.content(spans), view=_view(fitting(buttons)))

    async def send_file(self, to: Address, path: Path, key: str) -> str:
        with path.open("rb") as data:
            file = discord.File(data, path.name)
            try:
                return await self._post(to, key, file=file)
            finally:
                file.close()

    async def keep_typing(self, to: Address, message_key: str) -> None:
        channel = await self._channel(to)
        while True:
            with _explained(refusal=Undeliverable):
                await channel.typing()
            await asyncio.sleep(_TYPING_SECONDS)

    async def send_editable(self, to: Address, text: str, key: str) -> str:
        return await self._post(to, key, content=formatting.content([Span(text)]), silent=True)

    async def edit(self, to: Address, message_id: str, text: str) -> None:
        channel = await self._channel(to)
        with _explained(refusal=Undeliverable):
            await channel.get_partial_message(int(message_id)).edit(content=formatting.content([Span(text)]))

    async def locate(self, file: ChatFile) -> Link:
        sender = await self._logged_in_sender()
        with _explained(refusal=Undeliverable):
            return await discord_files.locate(sender, file)

    async def close(self) -> None:
        sender = self._sender
        self._sender = None
        if sender:
            await sender.close()

    async def _log_in(self) -> discord.Client:
        # The SDK has no setting for its host.
        Route.BASE = f"{self._root}/api/v{INTERNAL_API_VERSION}"
        client = discord.Client(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,
            # It carries the gateway's WebSocket too.
            connector=aiohttp_socks.ProxyConnector(**tunnels.options(self._proxy)) if self._proxy else None,
        )
        try:
            await client.login(self._token)
        except BaseException:
            await client.close()
            raise
        return client

    async def _pass_on(
        self, client: discord.Client, receive: Receive, backlog: Backlog | None, arrived: asyncio.Event
    ) -> None:
        """Store the events in order. One that cannot be stored stays at the head of the queue."""
        while True:
            arrived.clear()
            while self._waiting:
                event = self._waiting[0]
                if not isinstance(event, _NewSession):
                    with _explained():
                        incoming = await _read(event, client)
                    await asyncio.to_thread(receive, incoming)
                    if backlog:
                        await asyncio.to_thread(backlog.advance, event.id)
                elif backlog:
                    with _explained():
                        await _catch_up(client, backlog)
                self._waiting.popleft()
                if isinstance(event, discord.Interaction) and event.client is client:
                    await _acknowledge(event)
            await arrived.wait()

    async def _logged_in_sender(self) -> discord.Client:
        with _explained():
            async with self._logging_in:
                if not self._sender:
                    self._sender = await self._log_in()
                return self._sender

    async def _channel(self, to: Address) -> discord.PartialMessageable:
        channel = to.thread_id or to.chat_id
        if not channel.isdecimal():
            raise Undeliverable(f'"{channel}" is not the id of a Discord channel, which is a number.')
        sender = await self._logged_in_sender()
        return sender.get_partial_messageable(int(channel))

    async def _post(self, to: Address, key: str, **content: Any) -> str:
        target = await self._channel(to)
        nonce = hashlib.sha256(key.encode()).hexdigest()[:25]
        with _explained(refusal=Undeliverable):
            return str((await target.send(nonce=nonce, suppress_embeds=True, **content)).id)


def _view(buttons: Sequence[Button]) -> discord.ui.View | None:
    """Return buttons whose ids are their words, so that a press needs nothing from the process that sent them."""
    if not buttons:
        return None
    view = discord.ui.View(timeout=None)
    for label, words in buttons:
        view.add_item(discord.ui.Button(label=label, custom_id=words))
    view.stop()  # or the SDK keeps it for ever
    return view


async def _stay_connected(client: discord.Client) -> None:
    with _explained():
        await client.http.upsert_global_command(client.application_id or 0, _COMMAND)
        _, url, _ = await client.http.get_bot_gateway()
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url)
        try:
            await client.connect()
        except AttributeError as error:
            # When its first attempt fails, the SDK tries to resume a connection that it never had.
            if client.ws:
                raise
            raise ChatError("Discord's gateway cannot be reached. Check the network.") from error
    raise ChatError("Discord closed the connection.")


async def _catch_up(client: discord.Client, backlog: Backlog) -> None:
    """Store what was written to the bot since it last listened. The first time, its past is left alone."""
    began = discord.utils.time_snowflake(datetime.now(UTC))
    position = await asyncio.to_thread(backlog.position)
    if position is None:
        await asyncio.to_thread(backlog.advance, began)
        return
    chats = await asyncio.to_thread(backlog.chats, _KNOWN_CHATS)
    known = [int(chat.thread_id or chat.chat_id) for chat in chats]
    missed = discord_history.Missed(client, position, backlog.users(), known)
    async for message in missed.messages():
        if _is_for_bot(message, client):
            await asyncio.to_thread(backlog.receive, await _read(message, client))
        position = max(position, message.id)
    await missed.report_unread()
    # What came after it began may be in a chat that had been read by then.
    await asyncio.to_thread(backlog.advance, min(position, began))


def _is_for_bot(event: discord.Message | discord.Interaction, client: discord.Client) -> bool:
    if isinstance(event, discord.Interaction):
        if event.type is discord.InteractionType.component:
            return True
        return event.type is discord.InteractionType.application_command and _data(event)["name"] == _COMMAND["name"]
    if event.author.bot or event.is_system():
        return False
    answered = event.reference and event.reference.resolved
    return (
        isinstance(event.channel, discord.DMChannel)
        or client.user in event.mentions
        or (isinstance(answered, discord.Message) and answered.author == client.user)
    )


def _data(interaction: discord.Interaction) -> Mapping[str, Any]:
    return interaction.data or {}


async def _read(event: discord.Message | discord.Interaction, client: discord.Client) -> Incoming:
    if isinstance(event, discord.Interaction):
        return _read_interaction(event)
    channel: object = event.channel
    if isinstance(channel, discord.PartialMessageable):
        # Not in the SDK's cache, so it may be a thread.
        try:
            channel = await client.fetch_channel(channel.id)
        except (discord.NotFound, discord.Forbidden, discord.InvalidData) as error:
            log.warning("Discord did not describe channel %s: %s", event.channel.id, error)
    text = re.sub(rf"<@!?{client.user and client.user.id}> ?", "", event.content).strip()
    reply_to = str(event.reference.message_id) if event.reference and event.type is discord.MessageType.reply else None
    address = _address(channel, event.channel.id)
    sent_at = event.created_at.timestamp()
    return Incoming(
        address,
        str(event.id),
        str(event.author.id),
        event.author.display_name,
        text,
        reply_to,
        sent_at=sent_at,
        files=discord_files.of(event),
        is_private=isinstance(channel, discord.DMChannel),
    )


def _read_interaction(event: discord.Interaction) -> Incoming:
    address = _address(event.channel, event.channel_id)
    incoming = Incoming(address, str(event.id), str(event.user.id), event.user.display_name, "")
    if event.message:
        return incoming._replace(text=_data(event)["custom_id"], reply_to=str(event.message.id))
    text = " ".join(["/kanban", *(option["value"] for option in _data(event).get("options", ()))])
    return incoming._replace(text=text, sent_at=event.created_at.timestamp())


def _address(channel: object, channel_id: int | None) -> Address:
    if isinstance(channel, discord.Thread):
        return Address("discord", str(channel.parent_id), str(channel.id))
    return Address("discord", str(channel_id))


async def _acknowledge(interaction: discord.Interaction) -> None:
    """Tell Discord that it arrived. The answer is an ordinary message, since an interaction lasts only 15 minutes."""
    try:
        with _explained():
            if interaction.message:
                await interaction.response.defer()
            else:
                await interaction.response.send_message("Received.", ephemeral=True)
    except ChatError as error:
        log.warning("A command or a button's press was stored but not acknowledged. %s", error)


@contextmanager
def _explained(refusal: type[ChatError] = ChatError) -> Iterator[None]:
    """Turn the SDK's errors into ours. `refusal` is raised when Discord refuses the request itself."""
    try:
        yield
    except discord.LoginFailure as error:
        raise ChatError(_BAD_TOKEN) from error
    except discord.RateLimited as error:
        raise Throttled(error.retry_after) from error
    except discord.HTTPException as error:
        if error.status == 401:
            raise ChatError(_BAD_TOKEN) from error
        if error.status == 429:
            raise Throttled(float(error.response.headers.get("Retry-After", 60))) from error
        kind = refusal if error.status in (400, 403, 404, 413) else ChatError
        raise kind(f"Discord answered {error.status}: {error.text[:200]}") from error
    except discord.ConnectionClosed as error:
        raise ChatError(_BAD_TOKEN if error.code == 4004 else f"Discord hung up with code {error.code}.") from error
    except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError) as error:
        raise ChatError(f"Discord cannot be reached through the proxy: {error}") from error
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise ChatError(f"Discord cannot be reached: {str(error) or type(error).__name__}") from error
    except (KeyError, TypeError) as error:
        # The SDK reads any answer under HTTP 200 as the object that it asked for.
        raise ChatError("Discord's answer was not what its API promises. Check DISCORD_API_URL, if set.") from error
