"""The chat platforms, loaded by name. Each is a module here with a function `connect(variables) -> Platform`.

`connect` does no I/O. It reads the variables that start with the platform's name in capitals.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError

# Stores the message durably, or raises. It blocks, and may be called from any thread.
Receive = Callable[[Incoming], None]


class ChatError(CrewboardError):
    """A failure that may pass, in words for a person. The call is tried again, with growing pauses."""

    code = "chat"


class Throttled(ChatError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The platform asked for a pause of {seconds:g} s.")
        self.seconds = seconds


class Undeliverable(ChatError):
    """Trying again cannot help: the chat is gone, the bot is blocked, or the platform refuses this message."""


class Platform(Protocol):
    """All its coroutines run on one event loop. Sending must work whether or not `listen` does."""

    text_limit: int  # in UTF-16 code units
    file_limit: int  # in bytes

    async def listen(self, receive: Receive, ready: Callable[[], object]) -> None:
        """Pass on, in order, each message meant for the bot, and acknowledge it only after `receive` has returned.

        Call `ready` once connected. Run until cancelled, or raise and be called again.
        """

    async def send(self, to: Address, text: str, key: str) -> str:
        """Send plain text that pings nobody, and return the message's id. `key` is the same in each retry."""

    async def send_file(self, to: Address, path: Path, key: str) -> str: ...

    async def close(self) -> None: ...
