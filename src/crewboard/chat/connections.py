"""One platform's connection: kept up through failures, and closed to anyone who is neither listed nor linked."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from crewboard.access import sign_in
from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.chat import tokenizer, uploads
from crewboard.chat.downloads import Downloader
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.platforms import Connection, FileSource, Platform, Throttled
from crewboard.domain.text import cleaned
from crewboard.services import languages
from crewboard.services.chat import accounts, inbox
from crewboard.settings import platforms

logger = logging.getLogger(__name__)
CONNECTED = "connected"
_SHORTEST_PAUSE = 0.5
_LONGEST_PAUSE = 60
_STRANGERS = 20  # told their id in one minute, so that they cannot use up the bot's rate limit
_NAME_CHARS = 100


class _Intake:
    """Stores the messages of those who may write to the bot. It is also the platform's `Backlog`."""

    def __init__(self, platform: Platform, session: Session) -> None:
        self._platform = platform
        self._session = session

    def users(self) -> list[str]:
        return accounts.allowed(self._session, self._platform.name)

    def is_allowed(self, user_id: str) -> bool:
        return accounts.is_allowed(self._session, self._platform.name, user_id)

    def receive(self, message: Incoming) -> None:
        """Store a message with its secrets masked, if its writer is allowed."""
        if not self.is_allowed(message.user_id):
            return
        accounts.note_private_chat(self._session, message)
        languages.start_in_apps(self._session, message)
        mask = self._session.current.mask
        room = self._session.settings.text_bytes + 1  # enough to be refused as too long
        name = cleaned(message.user_name[:_NAME_CHARS], mask)
        text = cleaned(tokenizer.without_secret(message.text[:room], mask.names), mask)
        files = tuple(uploads.with_safe_name(file, mask) for file in message.files)
        inbox.store(self._session, message._replace(user_name=name, text=text, files=files))

    def chats(self, limit: int) -> list[Address]:
        return inbox.recent_chats(self._session, self._platform.name, limit)

    def position(self) -> int | None:
        return inbox.position(self._session, self._platform.name)

    def advance(self, position: int) -> None:
        inbox.advance(self._session, self._platform.name, position)


class KeptConnection:
    """Connects to a platform, and again after each failure. `changed` is called when its state changes."""

    def __init__(
        self, platform: Platform, variables: dict[str, str], session: Session, changed: Callable[[], None]
    ) -> None:
        self.variables = variables
        self.state = "connecting"
        self.connection: Connection | None = None
        self.downloader: Downloader | None = None
        self._platform = platform
        self._session = session
        self._changed = changed
        self._intake = _Intake(platform, session)
        self._loop = asyncio.get_running_loop()
        self._minute = 0
        self._strangers_told: set[str] = set()  # in that minute
        self._task = asyncio.create_task(self._keep_up())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task], timeout=3)
        with suppress(Exception):  # it is going away whatever its SDK says
            if self.connection:
                await asyncio.wait_for(self.connection.close(), 3)
        self._session.close()

    async def _keep_up(self) -> None:
        pause = _SHORTEST_PAUSE
        while True:
            began = time.monotonic()
            try:
                await self._listen()
            except Throttled as throttled:
                await asyncio.sleep(throttled.seconds)
            except Exception as error:  # noqa: BLE001 - the edge of a background loop
                reason = str(error) if isinstance(error, CrewboardError) else repr(error)
                self._set_state(self._session.current.mask(reason))
            if time.monotonic() - began > _LONGEST_PAUSE:
                pause = _SHORTEST_PAUSE
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _listen(self) -> None:
        if not self.connection:
            # Importing an SDK takes long enough to hold up the other platforms.
            connect = await asyncio.to_thread(platforms.connector, self._platform)
            self.connection = connect(self.variables)
            if isinstance(self.connection, FileSource):
                self.downloader = Downloader(self.connection, self.variables)
            self._changed()
        await self.connection.listen(self._receive, self._ready, self._intake)

    def _ready(self) -> None:
        self._loop.call_soon_threadsafe(self._set_state, CONNECTED)

    def _set_state(self, state: str) -> None:
        if state != self.state:
            logger.log(logging.INFO if state == CONNECTED else logging.ERROR, "%s: %s", self._platform.name, state)
            self.state = state
            self._changed()

    def _receive(self, message: Incoming) -> None:
        if self._intake.is_allowed(message.user_id):
            self._intake.receive(message)
        elif not message.is_overheard:
            self._tell_stranger(message)

    def _tell_stranger(self, message: Incoming) -> None:
        """Tell someone who is not listed their id, at most once a minute."""
        minute = int(time.monotonic() // 60)
        if minute != self._minute:
            self._minute = minute
            self._strangers_told.clear()
        user = message.user_id
        if not self.connection or user in self._strangers_told or len(self._strangers_told) >= _STRANGERS:
            return
        if not self._strangers_told:
            stranger = Actor.person(Surface.CHAT, f"{self._platform.name}:{user}")
            sign_in.record(self._session, stranger, "chat account", is_admitted=False)
        self._strangers_told.add(user)
        logger.warning("%s: ignored %r, who is not in %s.", self._platform.name, user, self._platform.allowed_users)
        key = f"id{minute}{user}"[-24:]
        asyncio.run_coroutine_threadsafe(self.connection.send(message.address, f"Your id is {user}", key), self._loop)
