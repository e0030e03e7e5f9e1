"""The chat platforms, loaded by name. Each is a module here with a function `connect(variables) -> Platform`.

`connect` does no I/O. It reads the variables that start with the platform's name in capitals.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from crewboard.domain.chat import Address, Button, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import one_line

# Stores the message durably, or raises. It blocks, and may be called from any thread.
Receive = Callable[[Incoming], None]

# Each is within the limits of every platform.
_MOST_BUTTONS = 25
_WORDS_BYTES = 64
_LABEL_CHARS = 40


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

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        """Send plain text that pings nobody, and return the message's id. `key` is the same in each retry.

        Only the buttons that are `fitting` are shown, so the text must give their words too.
        """

    async def send_file(self, to: Address, path: Path, key: str) -> str: ...

    async def close(self) -> None: ...


def fitting(buttons: Sequence[Button]) -> list[Button]:
    """Return the buttons that a platform accepts. One that it refused would take the whole message with it."""
    labels = {words: label for label, words in buttons if 0 < len(words.encode()) <= _WORDS_BYTES}
    shown = [Button(one_line(label.strip() or words, _LABEL_CHARS), words) for words, label in labels.items()]
    return shown[:_MOST_BUTTONS]
