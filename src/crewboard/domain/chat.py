"""Where a chat message comes from or goes to."""

from typing import NamedTuple


class Address(NamedTuple):
    platform: str
    chat_id: str
    thread_id: str = ""

    def __str__(self) -> str:
        return ":".join(filter(None, self))


class Button(NamedTuple):
    """A choice under a message. A press arrives as an `Incoming` that replies to that message with `words`."""

    label: str
    words: str  # at most 64 bytes, which is all that Telegram carries


class ChatFile(NamedTuple):
    """A file that a person sent. The platform has the bytes, and they are fetched when its message is handled."""

    ref: str  # what the connection's `locate` takes
    name: str
    size: int = 0  # in bytes; 0 if the platform does not say
    is_voice: bool = False  # whether it is a voice note that has yet to be listened to
    remark: str = ""  # what came of listening, for its sender
    refusal: str = ""  # why it cannot be had
    attempts: int = 0  # downloads that failed
    retry_at: float = 0


class Uploads(tuple[str, ...]):
    """The paths of files that came with a message. They are the only ones of the host that chat may give to a verb."""


class Incoming(NamedTuple):
    """A person's message to the bot. Any mention of the bot has been taken out of `text`."""

    address: Address
    key: str  # the same in each redelivery, and different for every other message of this platform
    user_id: str
    user_name: str
    text: str  # or the caption of its files; "" for a sticker or the like
    reply_to: str | None = None  # the id, as `send` returned it, of the message that it answers
    stored_at: float = 0  # by the board's clock, once it is in the inbox
    sent_at: float = 0  # by the platform's clock, which Telegram rounds down to a second; 0 for a button's press
    files: tuple[ChatFile, ...] = ()
    album: str = ""  # the same for the messages that a platform makes of one, when it has several files
    is_overheard: bool = False  # a part of an album, which is for the bot only if another part addresses it
    is_private: bool = False  # written where only the person and the bot are; the inbox does not keep it
    app_language: str = ""  # that of the person's app, such as "zh-hans", if the platform tells; not kept either

    @property
    def is_reply(self) -> bool:
        """Whether the person chose what to reply to. In a Feishu topic every message replies to the first."""
        return bool(self.reply_to) and self.reply_to != self.address.thread_id
