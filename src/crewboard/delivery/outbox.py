"""Emptying the outbox: each destination by itself, in order, and from the part that it had reached."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from crewboard.access.session import Session
from crewboard.board import empty_notices, files, notices, task_trees, tasks
from crewboard.board.connection import Damaged, Tx
from crewboard.board.notices import Notice
from crewboard.delivery import file_secrets, parts
from crewboard.domain.chat import Address, Button
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.formatted import Formatting, Span, is_formatted, unformatted
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.platforms import Connection, Throttled, Undeliverable
from crewboard.domain.records import File
from crewboard.domain.text import phrase
from crewboard.domain.translations import translated
from crewboard.profiles import profile
from crewboard.rendering import notices as notice_text
from crewboard.services import languages, result_files, task_files
from crewboard.services.chat import accounts, history, tenants

logger = logging.getLogger(__name__)
_WITH_FILES = (NoticeKind.DONE, NoticeKind.ANSWER, NoticeKind.REVIEW)
_LONGEST_PAUSE = 300
_GIVE_UP_SECONDS = 86400
_GIVE_UP_ATTEMPTS = 10  # so that a gateway which was down for a day still tries
_RECORD_AGAIN = 0.5
_REPLY_POLL = 0.05  # for a place in the queue that is kept for a reply


class _Next(NamedTuple):
    """The notice at the head of a destination's queue."""

    notice: Notice
    now: float
    files: list[File]
    parts_sent: int
    authors: set[str]  # the profiles whose words it may hold
    language: str
    is_foreign: bool  # whether its chat is tied to another tenant, or is that of a person who may not see it


def waiting_destinations(session: Session) -> list[Address]:
    """Return the chats and webhooks that have a notice to be sent."""
    with session.read() as tx:
        return notices.waiting_addresses(tx)


def forget_older_than(session: Session, seconds: float) -> None:
    """Delete old notices that have been sent or given up."""
    with session.unfenced() as tx:
        notices.forget(tx, tx.now - seconds)


async def drain(session: Session, connection: Connection, to: Address) -> float | None:
    """Send what is due. Return the seconds until more is, or None if nothing waits."""
    while head := await asyncio.to_thread(_next, session, to):
        notice = head.notice
        if head.is_foreign:
            await record(session, empty_notices.withhold, notice)
            continue
        if notice.retry_at > head.now:
            return notice.retry_at - head.now if notice.attempts else _REPLY_POLL
        try:
            await _send_notice(session, connection, head)
        except Exception as error:  # noqa: BLE001 - whatever an SDK raises is this notice's failure, and is kept with it
            await _record_failure(session, head, error)
        else:
            await record(session, notices.close, notice)
    return None


def _next(session: Session, to: Address) -> _Next | None:
    language = languages.of_chat(session, to)
    tenant = tenants.of_chat(session, to)
    with session.read() as tx:
        notice = notices.next_for(tx, to)
        if not notice:
            return None
        notice = notices.with_actions(tx, notice)
        to_send = _files(session, tx, notice)
        is_foreign = tenants.is_foreign(tx, notice, tenant) or _is_kept_from_reader(session, tx, notice)
        return _Next(
            notice, tx.now, to_send, notices.parts_sent(tx, notice), _authors(tx, notice), language, is_foreign
        )


def _is_kept_from_reader(session: Session, tx: Tx, notice: Notice) -> bool:
    is_about_work = notice.task_id or "schedule" in notice.content
    return bool(is_about_work) and not accounts.may_be_told(session, notice.to, history.quotation(tx, notice).tenant)


def _files(session: Session, tx: Tx, notice: Notice) -> list[File]:
    """Return the files that go with a notice, each as it was when the notice was written."""
    if notice.kind in _WITH_FILES:
        return result_files.artifacts(session, tx, tasks.get(tx, notice.task_id or ""), notice.created_at)
    asked_for = (files.get(tx, file_id) for file_id in notice.content.get("file_ids", ()))
    return [replace(file, path=str(session.file_store / file.key)) for file in asked_for if file]


def _authors(tx: Tx, notice: Notice) -> set[str]:
    names = {notice.content.get("assignee")}
    if notice.kind in _WITH_FILES:
        names.update(task.assignee for task in task_trees.deliverers(tx, tasks.get(tx, notice.task_id or "")))
    return {name for name in names if name}


def _is_command(session: Session, name: str) -> bool:
    try:
        return bool(profile.load(session.home, name, session.board).command)
    except CrewboardError:  # a person, or a profile that is gone
        return False


def _parts(session: Session, connection: Connection, head: _Next) -> list[parts.Part]:
    is_output = any(_is_command(session, name) for name in head.authors)
    zone = session.settings.timezone
    return parts.of(
        session.board, connection, head.notice, head.files, is_output=is_output, language=head.language, zone=zone
    )


async def _send_notice(session: Session, connection: Connection, head: _Next) -> None:
    """Send the parts that have not arrived, and record each as it does."""
    notice = head.notice
    pieces = await asyncio.to_thread(_parts, session, connection, head)
    last_text = max((number for number, part in enumerate(pieces) if not isinstance(part, Path)), default=None)
    await asyncio.to_thread(task_files.fetched, session, head.files)
    project_keys = await asyncio.to_thread(file_secrets.project_keys, session, head.files)
    for number in range(head.parts_sent, len(pieces)):
        part = pieces[number]
        key = sha256(f"{session.board} {notice.id} {notice.created_at} {number}".encode()).hexdigest()[:24]
        if isinstance(part, Path):
            message_id = await _send_file(session, connection, head, part, key, project_keys)
        else:
            buttons = notice_text.buttons(notice, head.language) if number == last_text else []
            message_id = await _send_text(connection, notice.to, part, key, buttons)
        await record(session, notices.note_part, notice, number, message_id, head.now)


async def _send_text(
    connection: Connection, to: Address, spans: list[Span], key: str, buttons: Sequence[Button]
) -> str:
    """Send a message with its formatting, or without if the platform has none or refuses it."""
    if not isinstance(connection, Formatting) or not is_formatted(spans):
        return await connection.send(to, unformatted(spans), key, buttons)
    try:
        return await connection.send_formatted(to, spans, key, buttons)
    except Undeliverable as error:
        logger.warning("A message is sent again without its formatting. %s", error)
        other_key = key[::-1]
        return await connection.send(to, unformatted(spans), other_key, buttons)


async def _send_file(
    session: Session, connection: Connection, head: _Next, path: Path, key: str, project_keys: Sequence[str]
) -> str:
    """Send a file, or say why it cannot be sent and where it is."""
    to = head.notice.to
    try:
        await asyncio.to_thread(file_secrets.require_none, session, path, project_keys)
        return await connection.send_file(to, path, key)
    except (Undeliverable, FileNotFoundError) as error:
        reason = translated(error, head.language)[:300]
        text = phrase(
            "{name} could not be sent: {reason}\nIt is kept as {path}", name=path.name, reason=reason, path=path
        )
        other_key = key[::-1]
        return await connection.send(to, translated(text, head.language), other_key)


async def _record_failure(session: Session, head: _Next, error: Exception) -> None:
    """Give the notice up, or set the time of its next try."""
    notice = head.notice
    reason = session.current.mask(str(error) or repr(error))
    is_stale = notice.attempts > _GIVE_UP_ATTEMPTS and head.now - notice.created_at > _GIVE_UP_SECONDS
    if is_stale or isinstance(error, Undeliverable):
        await record(session, notices.close, notice, reason)
        return
    if isinstance(error, Throttled):
        pause = min(error.seconds, _GIVE_UP_SECONDS)
    else:
        pause = min(2 ** min(notice.attempts, 12) / 2, _LONGEST_PAUSE)
    await record(session, notices.postpone, notice, pause, reason)


async def record(session: Session, change: Callable[..., None], *arguments: Any) -> None:
    """Write a change, waiting for a board that is full, locked or away. Giving up would repeat the send."""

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
