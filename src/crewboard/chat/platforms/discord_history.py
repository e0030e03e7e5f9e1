"""Finding what was written while the gateway was down, in every chat that Discord lets the bot list."""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager

import discord

log = logging.getLogger(__name__)


class Missed:
    """The messages after an id. Every id begins with its time, so one serves all chats."""

    def __init__(self, client: discord.Client, after: int, users: Sequence[str], known: Sequence[int]) -> None:
        self._client = client
        self._after = after
        self._users = [int(user) for user in users if user.isdecimal()]
        self._known = known  # the chats in which people have lately written to the bot
        self._unread: list[int] = []

    async def messages(self) -> AsyncIterator[discord.Message]:
        """Yield them chat by chat, oldest first."""
        found = [chat async for chat in self._chats()]
        for chat in dict.fromkeys([*self._known, *found]):
            try:
                async for message in self._history(chat):
                    yield message
            except discord.NotFound:
                continue  # deleted, with its messages
            except discord.Forbidden:
                self._unread.append(chat)

    async def report_unread(self) -> None:
        """Tell the listed users, in private, of the chats in use whose history the bot may not read."""
        chats = [f"<#{chat}>" for chat in self._unread if chat in self._known]
        if not chats:
            return
        text = (
            f"I could not read what was written in {', '.join(chats[:50])} while I was offline. "
            "Send it again, and give me the permissions View Channels and Read Message History there."
        )
        log.warning("%s", text)
        for user in self._users:
            with _unless_refused():
                chat = await self._client.create_dm(discord.Object(user))
                await chat.send(text)

    async def _history(self, chat: int) -> AsyncIterator[discord.Message]:
        channel = await self._client.fetch_channel(chat)
        assert isinstance(channel, discord.abc.Messageable)
        is_empty = True
        async for message in channel.history(after=discord.Object(self._after), limit=None, oldest_first=True):
            is_empty = False
            yield message
        # Without Read Message History, Discord gives no error and no messages, old or new.
        if is_empty and self._has_news(channel) and not [one async for one in channel.history(limit=1)]:
            self._unread.append(chat)

    async def _chats(self) -> AsyncIterator[int]:
        for user in self._users:  # a bot cannot list its direct chats, but can ask for the one with a user
            with _unless_refused():
                yield (await self._client.create_dm(discord.Object(user))).id
        async for guild in self._client.fetch_guilds(limit=None):
            with _unless_refused():
                channels = await guild.fetch_channels()
                threads = await guild.active_threads()
                for channel in channels:
                    threads += [thread async for thread in self._archived_threads(channel)]
                for chat in (*channels, *threads):
                    if isinstance(chat, discord.abc.Messageable) and self._has_news(chat):
                        yield chat.id

    async def _archived_threads(self, channel: object) -> AsyncIterator[discord.Thread]:
        if not isinstance(channel, discord.TextChannel | discord.ForumChannel):
            return
        with _unless_refused():
            async for thread in channel.archived_threads(limit=None):  # the last to be archived comes first
                if thread.archive_timestamp < discord.utils.snowflake_time(self._after):
                    break
                yield thread
        if channel.type is discord.ChannelType.text:
            with _unless_refused():
                async for thread in channel.archived_threads(private=True, joined=True, limit=None):
                    yield thread

    def _has_news(self, channel: object) -> bool:
        return (getattr(channel, "last_message_id", None) or 0) > self._after


@contextmanager
def _unless_refused() -> Iterator[None]:
    """Pass over what is closed to the bot or does not exist. Any other failure is tried again."""
    try:
        yield
    except discord.HTTPException as error:
        if error.status not in (400, 403, 404):
            raise
