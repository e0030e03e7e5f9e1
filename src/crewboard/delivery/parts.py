"""The messages and files that a notice is sent as."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crewboard.board.notices import Notice
from crewboard.delivery.splitting import split
from crewboard.domain.formatted import Formatting, Span, joined, unformatted, utf16_length
from crewboard.domain.platforms import Connection
from crewboard.domain.records import File, is_from_earlier_version
from crewboard.domain.text import phrase
from crewboard.domain.translations import translated
from crewboard.rendering import notices as notice_text
from crewboard.settings.platforms import WEBHOOK

_MOST_FILES = 20
Part = list[Span] | Path


def of(
    board: str,
    connection: Connection,
    notice: Notice,
    files: list[File],
    *,
    is_output: bool,
    language: str = "en",
    zone: str | None = None,
) -> list[Part]:
    """Return a notice's text in pieces that fit, followed by its files.

    The text names each file that is not sent, and each that is left from an earlier version.
    `is_output` says that a program printed the text, so that none of it is Markdown.
    """
    if notice.to.platform == WEBHOOK.name:
        return [[Span(_as_json(board, notice, files))]]
    spans = _spans(notice, is_output, language, zone)
    sent = [file for file in files if 0 < file.size <= connection.file_limit][:_MOST_FILES]
    for file in files:
        if file not in sent:
            why = translated(_why_not_sent(file, connection), language)
            spans.append(Span(f"\n\n{why}"))
        if is_from_earlier_version(file, files):
            note = phrase("{name} is from an earlier version of this work, and may be out of date.", name=file.name)
            spans.append(Span(f"\n\n{translated(note, language)}"))
    return [*split(joined(spans), partial(_fits, connection)), *(Path(file.path or "") for file in sent)]


def _spans(notice: Notice, is_output: bool, language: str, zone: str | None) -> list[Span]:
    from crewboard.documents import chat_layout

    spans: list[Span] = []
    for paragraph in notice_text.paragraphs(notice, language, zone):
        if spans:
            spans.append(Span("\n\n"))
        laid_out = chat_layout.spans(paragraph.text) if paragraph.is_markdown and not is_output else []
        # Some Markdown shows nothing, such as "[1]: https://…" alone.
        spans += laid_out or [Span(paragraph.text)]
    return spans


def _fits(connection: Connection, spans: Sequence[Span]) -> bool:
    """Say whether one message holds the spans, and would also hold them as plain text."""
    plain = unformatted(spans)
    if isinstance(connection, Formatting):
        return connection.fits([Span(plain)]) and connection.fits(spans)
    return utf16_length(plain) <= connection.text_limit


def _why_not_sent(file: File, connection: Connection) -> str:
    if not file.size:
        return phrase("{name} (0 bytes) is empty. It is kept as {path}", name=file.name, path=file.path)
    if file.size > connection.file_limit:
        return phrase(
            "{name} ({size:,} bytes) is too large to send. It is kept as {path}",
            name=file.name,
            size=file.size,
            path=file.path,
        )
    return phrase(
        "{name} ({size:,} bytes) is not sent. It is kept as {path}", name=file.name, size=file.size, path=file.path
    )


def _as_json(board: str, notice: Notice, artifacts: list[File]) -> str:
    body = {
        "board": board,
        "kind": notice.kind,
        "task_id": notice.task_id,
        "created_at": int(notice.created_at),
        **notice.content,
        "message": notice_text.text(notice),
        "files": [{"name": file.name, "size": file.size, "path": file.path} for file in artifacts],
    }
    return json.dumps(body, ensure_ascii=False)
