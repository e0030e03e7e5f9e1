"""Emptying the outbox: each destination by itself, in order, and from the part that it had reached."""

import asyncio
import json
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from crewboard.access.session import Session
from crewboard.board import notices, task_trees, tasks
from crewboard.board.connection import Damaged
from crewboard.board.notices import Notice
from crewboard.chat.platforms import Platform, Throttled, Undeliverable
from crewboard.domain.chat import Address, Button
from crewboard.domain.errors import StorageError
from crewboard.domain.records import File
from crewboard.rendering import notices as notice_text
from crewboard.services import task_files

_MOST_FILES = 20
_LONGEST_PAUSE = 300
_TIMEOUT = 86400
_RECORD_AGAIN = 0.5
_REPLY_POLL = 0.05  # for a place in the queue that is kept for a reply


async def drain(session: Session, platform: Platform, to: Address) -> float | None:
    """Send what is due. Returns the seconds until more is, or None if nothing waits."""
    while found := await asyncio.to_thread(_next, session, platform, to):
        notice, now, parts, artifacts = found
        if notice.retry_at > now:
            return notice.retry_at - now if notice.attempts else _REPLY_POLL
        last_text = max((number for number, part in parts if isinstance(part, str)), default=None)
        try:
            await asyncio.to_thread(task_files.fetched, session, artifacts)
            for number, part in parts:
                key = sha256(f"{session.board} {notice.id} {notice.created_at} {number}".encode()).hexdigest()[:24]
                buttons = notice_text.buttons(notice) if number == last_text else []
                message_id = await _send(session, platform, to, part, key, buttons)
                await _record(session, notices.note_part, notice, number, message_id, now)
        except Exception as error:  # noqa: BLE001 - whatever an SDK raises is this notice's failure, and is kept with it
            words = session.current.mask(str(error) or repr(error))
            if isinstance(error, Undeliverable) or (notice.attempts > 10 and now - notice.created_at > _TIMEOUT):
                await _record(session, notices.close, notice, words)
            else:
                pause = (
                    error.seconds
                    if isinstance(error, Throttled)
                    else min(2 ** min(notice.attempts, 12) / 2, _LONGEST_PAUSE)
                )
                await _record(session, notices.postpone, notice, min(pause, _TIMEOUT), words)
        else:
            await _record(session, notices.close, notice)
    return None


async def _send(
    session: Session, platform: Platform, to: Address, part: str | Path, key: str, buttons: list[Button]
) -> str:
    if isinstance(part, str):
        return await platform.send(to, part, key, buttons)
    try:
        content = await asyncio.to_thread(part.read_bytes)
        if any(secret.encode(errors="replace") in content for secret in session.current.mask.secrets):
            raise Undeliverable("It holds one of this home's secrets.")
        return await platform.send_file(to, part, key)
    except (Undeliverable, FileNotFoundError) as error:
        return await platform.send(
            to, f"{part.name} could not be sent: {str(error)[:300]}\nIt is kept as {part}", key[::-1]
        )


async def _record(session: Session, change: Callable[..., None], *arguments: Any) -> None:
    """Wait for a board that is full, locked or away. Giving up would send again what has just been sent."""

    def write() -> None:
        with session.unfenced() as tx:
            change(tx, *arguments)

    while True:
        try:
            return await asyncio.to_thread(write)
        except Damaged:
            raise
        except StorageError:
            await asyncio.sleep(_RECORD_AGAIN)


def _next(
    session: Session, platform: Platform, to: Address
) -> tuple[Notice, float, list[tuple[int, str | Path]], list[File]] | None:
    with session.read() as tx:
        if not (notice := notices.next_for(tx, to)):
            return None
        notice = notices.with_actions(tx, notice)
        cards = (
            task_trees.deliverers(tx, tasks.get(tx, notice.task_id or ""))
            if notice.kind in ("done", "answer", "review")
            else []
        )
        found = [file for card in cards for file in task_files.listing(session, tx, card.id)]
        latest = {(f.task_id, f.name): f for f in found if f.kind == "artifact" and f.created_at <= notice.created_at}
        parts = _parts(session, platform, notice, list(latest.values()))
        return notice, tx.now, list(enumerate(parts))[notices.parts_sent(tx, notice) :], list(latest.values())


def _parts(session: Session, platform: Platform, notice: Notice, artifacts: list[File]) -> list[str | Path]:
    text = notice_text.text(notice)
    if notice.to.platform == "webhook":
        about = {
            "board": session.board,
            "kind": notice.kind,
            "task_id": notice.task_id,
            "created_at": int(notice.created_at),
        }
        listed = [{"name": file.name, "size": file.size, "path": file.path} for file in artifacts]
        return [json.dumps({**about, **notice.content, "message": text, "files": listed}, ensure_ascii=False)]
    sent = [file for file in artifacts if 0 < file.size <= platform.file_limit][:_MOST_FILES]
    for file in artifacts:
        if file not in sent:
            why = (
                "is empty"
                if not file.size
                else "is too large to send"
                if file.size > platform.file_limit
                else "is not sent"
            )
            text += f"\n\n{file.name} ({file.size:,} bytes) {why}. It is kept as {file.path}"
    return [*notice_text.split(text, platform.text_limit), *(Path(file.path or "") for file in sent)]
