"""Showing chats that work is under way: typing while a turn runs, and each goal's progress message."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.delivery import progress
from crewboard.domain.chat import Address
from crewboard.domain.platforms import Live, Throttled
from crewboard.runs.open_boards import Sessions

EDIT_SECONDS = 10.0  # for one chat with its threads. A Telegram group takes 20 messages a minute, and notices need them
_LOOK_SECONDS = 0.5  # a busy board changes far more often
_AFTER_FAILURE = 3  # times EDIT_SECONDS


class _Turn(NamedTuple):
    to: Address
    message_key: str


class _Found(NamedTuple):
    turns: set[_Turn]
    updates: list[tuple[Session, progress.Update]]


class Activity:
    """Works beside the chat loop, on its event loop, so that nothing here delays a message or a notice."""

    def __init__(self, boards: Sessions, connections: Callable[[], Mapping[str, object]]) -> None:
        self._boards = boards
        self._connections = connections
        self._typing: dict[_Turn, asyncio.Task[None]] = {}
        self._editing: dict[Address, asyncio.Task[None]] = {}  # each lasts until its chat may have the next edit
        self._tasks: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._start(self._run())

    def wake(self) -> None:
        self._woken.set()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks, timeout=2)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            live = {name: one for name, one in self._connections().items() if isinstance(one, Live)}
            if live:
                found = await asyncio.to_thread(self._look, set(live), set(self._editing))
                self._update_typing(live, found.turns)
                self._update_progress(live, found.updates)
            await asyncio.sleep(_LOOK_SECONDS)

    def _look(self, platforms: set[str], resting: set[Address]) -> _Found:
        found = _Found(set(), [])
        for board, session in self._boards.open.copy().items():
            with self._boards.guard(f"the activity of {board}"):
                found.turns.update(
                    _Turn(to, key) for to, key in progress.being_answered(session) if to.platform in platforms
                )
                for platform in platforms:
                    for task_id, to in progress.watched(session, platform):
                        update = None if _whole_chat(to) in resting else progress.due(session, task_id, to)
                        if update:
                            found.updates.append((session, update))
        return found

    def _update_typing(self, live: Mapping[str, Live], turns: set[_Turn]) -> None:
        for turn in self._typing.keys() - turns:
            self._typing.pop(turn).cancel()
        for turn in turns - self._typing.keys():
            self._typing[turn] = self._start(self._type(live[turn.to.platform], turn))

    async def _type(self, connection: Live, turn: _Turn) -> None:
        """Show typing. After a failure, this turn goes without."""
        with self._boards.guard(f"typing on {turn.to.platform}"):
            await connection.keep_typing(turn.to, turn.message_key)

    def _update_progress(self, live: Mapping[str, Live], updates: list[tuple[Session, progress.Update]]) -> None:
        """Start one edit for each chat: that of the goal which has waited longest."""
        for session, update in sorted(updates, key=lambda pair: pair[1].shown_at):
            chat = _whole_chat(update.to)
            if chat not in self._editing:
                self._editing[chat] = self._start(self._edit(session, live[chat.platform], update))

    async def _edit(self, session: Session, connection: Live, update: progress.Update) -> None:
        pause = _AFTER_FAILURE * EDIT_SECONDS
        with self._boards.guard(f"progress on {update.to.platform}"):
            try:
                await progress.show(session, connection, update)
                pause = EDIT_SECONDS
            except Throttled as throttled:
                pause = max(pause, throttled.seconds)
        await asyncio.sleep(pause)
        del self._editing[_whole_chat(update.to)]
        self.wake()


def _whole_chat(address: Address) -> Address:
    return address._replace(thread_id="")
