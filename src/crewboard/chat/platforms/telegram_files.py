"""The files in Telegram's messages."""

import mimetypes

from telegram import Bot, Message, error

from crewboard.domain.chat import ChatFile
from crewboard.domain.platforms import Link, Undeliverable

LIMIT = 20 << 20  # Telegram gives a bot no larger file


def of(message: Message) -> tuple[ChatFile, ...]:
    """Return the message's file. Telegram puts at most one in each, and names only some kinds."""
    if message.voice:
        voice = message.voice
        return (ChatFile(voice.file_id, f"voice-{message.id}.ogg", voice.file_size or 0, is_voice=True),)
    if message.video_note:
        note = message.video_note
        return (ChatFile(note.file_id, f"video-{message.id}.mp4", note.file_size or 0, is_voice=True),)
    if message.photo:
        largest = max(message.photo, key=lambda size: size.width * size.height)
        return (ChatFile(largest.file_id, f"photo-{message.id}.jpg", largest.file_size or 0),)
    file = message.document or message.audio or message.video
    if not file:
        return ()
    name = file.file_name or f"file-{message.id}{mimetypes.guess_extension(file.mime_type or '') or ''}"
    return (ChatFile(file.file_id, name, file.file_size or 0),)


async def locate(bot: Bot, file: ChatFile) -> Link:
    """Return a link, which lasts an hour. The file's id lasts."""
    try:
        found = await bot.get_file(file.ref)
    except error.BadRequest as failure:
        if "temporarily unavailable" in failure.message:
            raise error.NetworkError(failure.message) from None
        raise
    if not found.file_path or not found.file_path.startswith(bot.base_file_url):
        raise Undeliverable("The Bot API server gave no link to it. Run that server without --local.")
    return Link(found.file_path)
