"""The files in Discord's messages."""

from pathlib import PurePath

import discord

from crewboard.domain.chat import ChatFile
from crewboard.domain.platforms import Link, Undeliverable

LIMIT = 100 << 20


def of(message: discord.Message) -> tuple[ChatFile, ...]:
    """Return the message's files, and those of a message that it forwards."""
    place = f"{message.channel.id}/{message.id}"
    return tuple(
        ChatFile(f"{place}/{file.id}", _name(file), file.size, is_voice=message.flags.voice)
        for file in _attachments(message)
    )


def _attachments(message: discord.Message) -> list[discord.Attachment]:
    forwarded = [file for snapshot in message.message_snapshots for file in snapshot.attachments]
    return [*message.attachments, *forwarded]


def _name(file: discord.Attachment) -> str:
    """Return the name that its sender gave. Discord keeps only ASCII in `filename`, and the stem as the title."""
    suffix = PurePath(file.filename).suffix
    return file.title.removesuffix(suffix) + suffix if file.title else file.filename


async def locate(client: discord.Client, file: ChatFile) -> Link:
    """Return a new link, as the one that came with the message expires."""
    channel_id, message_id, file_id = map(int, file.ref.split("/"))
    message = await client.get_partial_messageable(channel_id).fetch_message(message_id)
    for attachment in _attachments(message):
        if attachment.id == file_id:
            return Link(attachment.url)
    raise Undeliverable("It has been removed from its message.")
