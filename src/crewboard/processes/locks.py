"""Locks that one process per home may hold. The system frees a lock when its holder dies, however it dies."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crewboard.settings.home import Home

GATEWAY = "gateway"
DISPATCHER = "dispatcher"
CHAT = "chat"


class HomeLock:
    def __init__(self, home: Home, name: str) -> None:
        self._path = home.live / f"{name}.lock"
        self._notice = home.live / f"{name}.json"
        self._descriptor: int | None = None

    def take(self, timeout: float = 0.1) -> bool:
        """Take the lock, or return False. It must wait a little, as `holder` takes the lock for an instant to look."""
        self._path.parent.mkdir(exist_ok=True)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        give_up = time.monotonic() + timeout
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > give_up:
                os.close(descriptor)
                return False
            time.sleep(0.005)
        self._descriptor = descriptor
        self.announce()
        return True

    def announce(self, **notice: Any) -> None:
        """Publish what `holder` returns. The file is replaced, since a reader can see half of even a single write."""
        assert self._descriptor is not None
        draft = self._notice.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(json.dumps({"pid": os.getpid(), **notice}))
        draft.replace(self._notice)

    def leave(self) -> None:
        if self._descriptor is not None:
            self._notice.unlink(missing_ok=True)
            os.close(self._descriptor)
            self._descriptor = None

    def holder(self) -> dict[str, Any] | None:
        """Return what the holder announced, or None if the lock is free."""
        try:
            with open(self._path, "rb") as file:
                if _try_lock(file.fileno(), fcntl.LOCK_SH):
                    return None
        except FileNotFoundError:
            return None
        try:
            return dict(json.loads(self._notice.read_bytes()))
        except FileNotFoundError:  # it has only just taken the lock, or is leaving it
            return {}

    def notice(self) -> dict[str, Any]:
        """Return what the holder announced, or nothing if the lock is free."""
        return self.holder() or {}


@contextmanager
def wanting(home: Home, board: str) -> Iterator[None]:
    """Mark a board as one that a command is waiting on. An embedded dispatcher starts tasks on no other."""
    name = f"wanted-{board}.{os.urandom(4).hex()}"
    lock = HomeLock(home, name)
    lock.take(timeout=float("inf"))
    try:
        yield
    finally:
        (home.live / f"{name}.lock").unlink(missing_ok=True)
        lock.leave()


def is_wanted(home: Home, board: str) -> bool:
    return any(HomeLock(home, file.stem).holder() is not None for file in home.live.glob(f"wanted-{board}.*.lock"))


def dispatcher_of(home: Home, board: str) -> dict[str, Any] | None:
    """Return what the dispatcher announced, if one is working this board."""
    notice = HomeLock(home, DISPATCHER).holder()
    return notice if notice and (notice.get("every_board") or is_wanted(home, board)) else None


def chat_states(home: Home) -> dict[str, str]:
    """Return what a running gateway says of its connection to each platform."""
    return dict(HomeLock(home, CHAT).notice().get("platforms", {}))


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
