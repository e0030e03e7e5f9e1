"""Getting a message's files ready: safe names, the files that waited for it, their bytes, and a voice note's words."""

import os
import re
from collections.abc import Callable

from crewboard.access.session import Session
from crewboard.chat import downloads
from crewboard.chat.downloads import Downloader
from crewboard.documents import speech
from crewboard.domain.chat import ChatFile, Incoming
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.text import cleaned, joined, phrase, some
from crewboard.domain.translations import translated
from crewboard.services.chat import waiting_files
from crewboard.services.chat.receipts import Receipt
from crewboard.workspaces.local_store import stored_name

# It starts every transcript. So none is ever a command, a GO or the exact word of a choice, however it was misheard.
SPOKEN = "(spoken) "
_STEM_BYTES = 150
_SUFFIX_CHARS = 12


def with_safe_name(file: ChatFile, mask: Callable[[str], str]) -> ChatFile:
    """Return the file under a name that is no path, hidden file or option, and that fits any disk."""
    last_part = re.split(r"[/\\]", cleaned(file.name, mask))[-1]
    stem, suffix = os.path.splitext(stored_name(last_part).strip())
    stem = stem.lstrip(".-~ ").encode()[:_STEM_BYTES].decode(errors="ignore")
    return file._replace(name=(stem or "file") + suffix[:_SUFFIX_CHARS].rstrip("."))


def collect(session: Session, receipt: Receipt) -> None:
    """Add to a message the files that waited for it."""
    receipt.message, stale = waiting_files.collect(session, receipt.message)
    if stale:
        receipt.remarks.append(
            phrase("Left out, as sent over an hour before this: {names}", names=some([file.name for file in stale]))
        )


def fetch(session: Session, receipt: Receipt, downloader: Downloader | None) -> None:
    """Get a message's files onto this host. If one cannot be had, the message is refused: the work may need it."""
    receipt.message = downloads.fetch(session, receipt.message, downloader)
    names_by_reason: dict[str, list[str]] = {}
    for file in receipt.message.files:
        if file.refusal:
            names_by_reason.setdefault(file.refusal, []).append(file.name)
    lines = [
        phrase("Not taken: {names}. {reason}", names=some(names), reason=reason)
        for reason, names in names_by_reason.items()
    ]
    if lines and receipt.message.text:
        lines.append(phrase("So nothing was done. Send your request again, with or without that."))
    if lines:
        raise Invalid(joined("\n", lines))


def listen(session: Session, receipt: Receipt, downloader: Downloader | None) -> None:
    """Add a voice note's transcript to its message's words."""
    for number, file in enumerate(receipt.message.files):
        if file.is_voice:
            fetch(session, receipt, downloader)
            receipt.message = waiting_files.save(session, _heard(session, receipt.message, number, receipt.language))
    receipt.remarks += [file.remark for file in receipt.message.files if file.remark]


def _heard(session: Session, message: Incoming, number: int, language: str) -> Incoming:
    """Return the message with the words of one of its files, or with the reason that there are none."""
    files = list(message.files)
    path = waiting_files.path(session.home, message.address, files[number])
    mask = session.current.mask
    try:
        words = cleaned(speech.transcribe(path, session.settings.voice_model, session.current.variables), mask)
        remark = phrase("I heard: {words}", words=words) if words else phrase("I heard no words in that.")
    except CrewboardError as error:
        words = ""
        remark = phrase("I could not listen to that. {error}", error=mask(str(error)))
    files[number] = files[number]._replace(is_voice=False, remark=translated(remark, language))
    text = f"{message.text}\n{SPOKEN}{words}".strip() if words else message.text
    return message._replace(text=text, files=tuple(files))
