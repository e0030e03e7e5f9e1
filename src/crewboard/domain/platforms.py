"""What a chat platform is: its record, the connection that it makes, and the errors that this may raise."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from crewboard.domain.chat import Address, Button, ChatFile, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import one_line

# Stores the message durably, or raises. It blocks, and may be called from any thread.
Receive = Callable[[Incoming], None]

PROXY_ADDRESSES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
PROXY_VARIABLES = (*PROXY_ADDRESSES, "NO_PROXY", *map(str.lower, PROXY_ADDRESSES), "no_proxy")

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


class Platform(NamedTuple):
    """What a package registers in the entry-point group `crewboard.platforms`."""

    name: str
    switch: str  # the variable that turns it on; it holds a secret
    connect: str  # "module:function"; the function takes the variables, does no I/O and returns a Connection
    secrets: tuple[str, ...] = ()  # its other variables that hold secrets
    settings: tuple[str, ...] = ()  # its variables that hold none, besides NAME_ALLOWED_USERS and NAME_API_URL
    aliases: tuple[str, ...] = ()  # other names that a person may type for it
    receives: bool = True  # whether people can write to the board through it
    api_url: str = ""  # its API's usual root, for which `doctor` shows the route
    private_chat_is_user_id: bool = False  # so a person can be reached there before they have written

    @property
    def prefix(self) -> str:
        return f"{self.name.upper().replace('-', '_')}_"

    @property
    def allowed_users(self) -> str:
        """The variable that lists who may write to the bot."""
        return f"{self.prefix}ALLOWED_USERS"

    @property
    def secret_variables(self) -> tuple[str, ...]:
        return (self.switch, *self.secrets)

    @property
    def plain_variables(self) -> tuple[str, ...]:
        return (self.allowed_users, f"{self.prefix}API_URL", *self.settings)

    def root(self, variables: Mapping[str, str]) -> str:
        """Return the root of its API: the one that is set, or the usual one."""
        return (variables.get(f"{self.prefix}API_URL") or self.api_url).rstrip("/")

    def variables_in(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return those that its connection depends on. The list of users is not one: it is read for each message."""
        names = {*self.secret_variables, *self.plain_variables, *PROXY_VARIABLES} - {self.allowed_users}
        return {name: variables[name].strip() for name in names if name in variables}


class Backlog(Protocol):
    """For a platform that does not deliver what was written while the gateway was down, and must fetch it."""

    def position(self) -> int | None:
        """Return the highest number given to `advance`, or None if there was none. Each of these methods blocks."""

    def advance(self, position: int) -> None:
        """Record that every message up to this number, such as a time, has been passed on."""

    def users(self) -> list[str]:
        """Return the ids of the users who may write to the bot."""

    def chats(self, limit: int) -> list[Address]:
        """Return the chats of the stored messages, the most recent first."""

    def receive(self, message: Incoming) -> None:
        """Store a message that may have been seen before. Unlike `Receive`, it does not answer a stranger."""


class Connection(Protocol):
    """A platform's client. All its coroutines run on one event loop. Sending must work whether or not `listen` does."""

    text_limit: int  # in UTF-16 code units
    file_limit: int  # in bytes

    async def listen(self, receive: Receive, ready: Callable[[], object], backlog: Backlog | None = None) -> None:
        """Pass on, in order, each message meant for the bot, and acknowledge it only after `receive` has returned.

        Call `ready` once connected. Run until cancelled, or raise and be called again.
        """

    async def send(self, to: Address, text: str, key: str, buttons: Sequence[Button] = ()) -> str:
        """Send plain text that pings nobody, and return the message's id. `key` is the same in each retry.

        Only the buttons that are `fitting` are shown, so the text must give their words too.
        """

    async def send_file(self, to: Address, path: Path, key: str) -> str: ...

    async def close(self) -> None: ...


class Link(NamedTuple):
    """Where a file can be downloaded now. Both parts may hold a secret."""

    url: str
    headers: Mapping[str, str] = {}
    explain: Callable[[Any], object] | None = None  # raises the platform's error for an HTTP response that is no file


@runtime_checkable
class FileSource(Protocol):
    """What a connection also is, if its messages carry files."""

    download_limit: int  # in bytes

    async def locate(self, file: ChatFile) -> Link:
        """Return where the file is. Raises Undeliverable if it cannot be had."""


@runtime_checkable
class Live(Protocol):
    """What a connection also is, if it can show that work is under way."""

    async def keep_typing(self, to: Address, message_key: str) -> None:
        """Show that a reply to the `Incoming` with this key is being written, until cancelled."""

    async def send_editable(self, to: Address, text: str, key: str) -> str:
        """Send plain text as `send` does, in a message that `edit` can change any number of times."""

    async def edit(self, to: Address, message_id: str, text: str) -> None:
        """Replace its text, which may be the same. Raises Undeliverable if it is gone, or too old."""


def fitting(buttons: Sequence[Button]) -> list[Button]:
    """Return the buttons that a platform accepts. One that it refused would take the whole message with it."""
    labels = {words: label for label, words in buttons if 0 < len(words.encode()) <= _WORDS_BYTES}
    shown = [Button(one_line(label.strip() or words, _LABEL_CHARS), words) for words, label in labels.items()]
    return shown[:_MOST_BUTTONS]
