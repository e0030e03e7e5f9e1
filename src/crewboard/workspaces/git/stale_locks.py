"""Removing the lock that a killed git has left on a ref, which would refuse every later change of it."""

import time
from contextlib import suppress
from pathlib import Path

SECONDS = 5  # a living git holds such a lock for milliseconds


def clear(lock: Path) -> None:
    """Wait for the lock to be released, and remove it if the same one stays. Never pass the lock of a user's index."""
    with suppress(FileNotFoundError, NotADirectoryError):
        taken_at = lock.stat().st_mtime_ns
        give_up = time.monotonic() + SECONDS
        while lock.stat().st_mtime_ns == taken_at:
            if time.monotonic() > give_up:
                lock.unlink()
                return
            time.sleep(0.02)
