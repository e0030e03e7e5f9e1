"""The gateway's chat loop. It keeps each platform that is set up connected, and works the inbox and the outbox."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from functools import partial

from crewboard.access.open_boards import Sessions
from crewboard.board import inbox, notices
from crewboard.board.connection import REOPEN
from crewboard.chat import handling, sending
from crewboard.chat.bot_locks import BotLocks
from crewboard.chat.connections import PlatformConnection
from crewboard.domain.chat import SWITCHES
from crewboard.processes.locks import CHAT, HomeLock
from crewboard.settings.home import DEFAULT_BOARD, Home

logger = logging.getLogger(__name__)
_TICK = 3.0
_KEPT_SECONDS = 90 * 86400
Work = Callable[[], Awaitable[float | None]]


class Hub:
    def __init__(self, home: Home) -> None:
        self._boards, self._seat = Sessions(home, "chat"), HomeLock(home, CHAT)
        self._links: dict[str, PlatformConnection] = {}
        self._claims = BotLocks(self._tell)
        self._listed_at = 0.0
        self._lanes: dict[object, asyncio.Task[None]] = {}
        self._leaving, self._tidied_at = False, 0.0
        self._woken = asyncio.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="chat", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._leaving = True
        self._boards.first.catalog.ring(DEFAULT_BOARD)
        self._thread.join(10)

    async def _run(self) -> None:
        self._seat.take(timeout=5)
        with closing(self._boards.first.catalog.listen()) as listener:
            changed: set[str] = set()

            def hear() -> None:
                changed.update(listener.drain())
                self._woken.set()

            asyncio.get_running_loop().add_reader(listener, hear)
            while not self._leaving:
                self._woken.clear()
                with self._boards.guard("chat"):
                    heard = set(changed)
                    changed.clear()
                    await self._connect(self._boards.first.current.variables)
                    for key, work in (await asyncio.to_thread(self._look, heard)).items():
                        if key not in self._lanes:
                            self._lanes[key] = asyncio.create_task(self._lane(key, work))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), _TICK)
        if self._lanes:  # a send that is cut off would be repeated
            await asyncio.wait(self._lanes.values(), timeout=3)
        await self._connect({})
        self._seat.leave()

    async def _connect(self, variables: Mapping[str, str]) -> None:
        for name, switch in SWITCHES.items():
            wanted = PlatformConnection.settings(name, variables) if variables.get(switch) else None
            if not wanted:
                self._claims.release(name)
            elif not await self._claims.holds(self._boards.first, name, wanted[switch]):
                wanted = None
            if name in self._links and self._links[name].variables != wanted:
                await self._links.pop(name).close()
                self._tell()
            if wanted and name not in self._links:
                self._links[name] = PlatformConnection(name, wanted, self._boards.first.on(DEFAULT_BOARD), self._tell)

    def _tell(self) -> None:
        others = dict.fromkeys(self._claims.standing_by, "standing by: another host has it")
        self._seat.announce(platforms=others | {name: link.state for name, link in self._links.items()})
        self._woken.set()

    def _look(self, heard: set[str]) -> dict[object, Work]:
        """One piece of work for each chat that has messages to handle or to send."""
        if heard - self._boards.open.keys() or time.monotonic() - self._listed_at >= _TICK:
            self._listed_at = time.monotonic()
            self._boards.refresh(reopen=REOPEN in heard)
        found: dict[object, Work] = {}
        tidy = time.time() - self._tidied_at > 86400
        for board, session in self._boards.open.items():
            with self._boards.guard(board), session.unfenced() if tidy else session.read() as tx:
                if tidy:
                    self._tidied_at = time.time()
                    notices.forget(tx, tx.now - _KEPT_SECONDS)
                    inbox.forget(tx, tx.now - _KEPT_SECONDS)
                for to in notices.waiting_addresses(tx):
                    if (link := self._links.get(to.platform)) and link.platform:
                        found[board, to] = partial(sending.drain, session, link.platform, to)
                for address in inbox.waiting_addresses(tx) if board == DEFAULT_BOARD else ():
                    if address.platform in self._links:
                        found[address] = partial(asyncio.to_thread, handling.drain, session, address)
        return found

    async def _lane(self, key: object, work: Work) -> None:
        again: float | None = _TICK
        with self._boards.guard(re.sub(r"(?<=://)[^'\"]+", "…", str(key))):  # a webhook's URL may hold a token
            again = await work()
            again = again or 0  # look once more, for what came as this was ending
        del self._lanes[key]
        asyncio.get_running_loop().call_later(again or 0, self._woken.set)
