"""The gateway's chat loop. It keeps each platform that is set up connected, and works the inbox and the outbox."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from functools import partial

from crewboard.chat import handling
from crewboard.chat.activity import Activity
from crewboard.chat.connections import CONNECTED, KeptConnection
from crewboard.delivery import outbox
from crewboard.domain.platforms import Platform
from crewboard.processes.locks import CHAT, HomeLock
from crewboard.runs.open_boards import Sessions
from crewboard.services.chat import inbox, waiting_files
from crewboard.services.chat.bot_locks import BotLocks
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.settings.platforms import PLATFORMS

logger = logging.getLogger(__name__)
_TICK = 3.0
_DAY = 86400
_KEPT_SECONDS = 90 * _DAY
Work = Callable[[], Awaitable[float | None]]  # returns the seconds until there is more, or None


class Hub:
    """Runs the loop on a thread of its own, until it is closed."""

    def __init__(self, home: Home) -> None:
        self._boards = Sessions(home, "chat")
        self._lock = HomeLock(home, CHAT)
        self._bots = BotLocks(self._announce)
        self._connections: dict[str, KeptConnection] = {}
        self._running: dict[object, asyncio.Task[None]] = {}  # at most one for each chat and direction
        self._listed_at = 0.0
        self._tidied_at = 0.0
        self._is_closing = False
        self._woken = asyncio.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="chat", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._boards.first.catalog.ring(DEFAULT_BOARD)
        self._thread.join(10)

    async def _run(self) -> None:
        self._lock.take(timeout=5)
        activity = Activity(self._boards, lambda: {name: kept.connection for name, kept in self._connections.items()})
        with closing(self._boards.first.catalog.listen()) as listener:
            changed: set[str] = set()

            def hear() -> None:
                changed.update(listener.drain())
                self._woken.set()

            asyncio.get_running_loop().add_reader(listener, hear)
            while not self._is_closing:
                self._woken.clear()
                heard = set(changed)
                changed.clear()
                with self._boards.guard("chat"):
                    await self._start_work(heard)
                activity.wake()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), _TICK)
        if self._running:  # a send that is cut off would be repeated
            await asyncio.wait(self._running.values(), timeout=3)
        await activity.close()
        await self._update_connections({})
        self._lock.leave()

    async def _start_work(self, heard: set[str]) -> None:
        await self._update_connections(self._boards.first.current.variables)
        found = await asyncio.to_thread(self._find_work, heard)
        for key, work in found.items():
            if key not in self._running:
                self._running[key] = asyncio.create_task(self._do(key, work))

    async def _update_connections(self, variables: Mapping[str, str]) -> None:
        """Open, close or replace each platform's connection, so that they match the variables."""
        for name, platform in PLATFORMS.working().items():
            wanted = await self._wanted_variables(platform, variables)
            if name in self._connections and self._connections[name].variables != wanted:
                await self._connections.pop(name).close()
                self._announce()
            if wanted and name not in self._connections:
                session = self._boards.first.on(DEFAULT_BOARD)
                self._connections[name] = KeptConnection(platform, wanted, session, self._announce)

    async def _wanted_variables(self, platform: Platform, variables: Mapping[str, str]) -> dict[str, str] | None:
        """Return what to connect with, or None if the platform is off or another host has its bot."""
        if not variables.get(platform.switch):
            self._bots.release(platform.name)
            return None
        own = platform.variables_in(variables)
        is_ours = await self._bots.holds(self._boards.first, platform.name, own[platform.switch])
        return own if is_ours else None

    def _announce(self) -> None:
        """Publish each platform's state, for `gateway status` and `doctor`."""
        states = dict.fromkeys(self._bots.standing_by, "standing by: another host has it")
        states |= {name: kept.state for name, kept in self._connections.items()}
        self._lock.announce(platforms=states)
        self._woken.set()

    def _find_work(self, heard: set[str]) -> dict[object, Work]:
        """Return one piece of work for each chat that has messages to send, and for each that has some to handle."""
        if self._boards.are_out_of_date(heard) or time.monotonic() - self._listed_at >= _TICK:
            self._listed_at = time.monotonic()
            self._boards.follow(heard)
        if time.time() - self._tidied_at > _DAY:
            self._forget_old()
        found: dict[object, Work] = {}
        for board, session in self._boards.open.items():
            with self._boards.guard(board):
                for to in outbox.waiting_destinations(session):
                    kept = self._connections.get(to.platform)
                    if kept and kept.connection:
                        found[board, to] = partial(outbox.drain, session, kept.connection, to)
        with self._boards.guard("the inbox"):
            first = self._boards.open[DEFAULT_BOARD]
            for address in inbox.waiting_chats(first):
                kept = self._connections.get(address.platform)
                if kept:
                    drain = partial(handling.drain, is_connected=kept.state == CONNECTED)
                    found[address] = partial(asyncio.to_thread, drain, first, address, kept.downloader)
        return found

    def _forget_old(self) -> None:
        self._tidied_at = time.time()
        for board, session in self._boards.open.items():
            with self._boards.guard(board):
                outbox.forget_older_than(session, _KEPT_SECONDS)
        with self._boards.guard("the inbox"):
            inbox.forget_older_than(self._boards.first, _KEPT_SECONDS)
            waiting_files.forget_stale(self._boards.first)

    async def _do(self, key: object, work: Work) -> None:
        """Do one piece of work, and wake the loop when there may be more."""
        label = re.sub(r"(?<=://)[^'\"]+", "…", str(key))  # a webhook's URL may hold a token
        delay = _TICK  # after a failure
        with self._boards.guard(label):
            delay = await work() or 0  # look once more, for what came as this was ending
        del self._running[key]
        asyncio.get_running_loop().call_later(delay, self._woken.set)
