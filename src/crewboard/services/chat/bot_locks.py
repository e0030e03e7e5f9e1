"""In a fleet, one host holds each bot, and the others stand by."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from crewboard.access.session import Session

if TYPE_CHECKING:
    from crewboard.board.connection import Lock

_ASK_EVERY = 1.0


@dataclass
class _Claim:
    key: str
    lock: "Lock | None"  # None outside a fleet
    held: bool = True
    asked_at: float = 0


class BotLocks:
    """This host's claim to the bot of each platform. `changed` is called when one is won or lost."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._claims: dict[str, _Claim] = {}

    @property
    def standing_by(self) -> list[str]:
        return [platform for platform, claim in self._claims.items() if not claim.held]

    async def holds(self, session: Session, platform: str, secret: str) -> bool:
        """Return whether this host has the bot, taking it if it is free."""
        key = f"{platform} {sha256(secret.encode(errors='replace')).hexdigest()}"
        if platform not in self._claims or self._claims[platform].key != key:
            self.release(platform)
            self._claims[platform] = _Claim(key, session.catalog.lock(key))
        claim = self._claims[platform]
        if claim.lock and time.monotonic() - claim.asked_at >= _ASK_EVERY:
            before = claim.held
            claim.asked_at = time.monotonic()
            claim.held = await asyncio.to_thread(claim.lock.held)
            if before != claim.held:
                self._changed()
        return claim.held

    def release(self, platform: str) -> None:
        claim = self._claims.pop(platform, None)
        if claim and claim.lock:
            claim.lock.close()
