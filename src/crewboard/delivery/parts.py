"""The messages and files that a notice is sent as."""

import json
from pathlib import Path

from crewboard.board.notices import Notice
from crewboard.domain.platforms import Connection
from crewboard.domain.records import File
from crewboard.rendering import notices as notice_text
from crewboard.settings.platforms import WEBHOOK

_MOST_FILES = 20


def of(board: str, connection: Connection, notice: Notice, artifacts: list[File]) -> list[str | Path]:
    """Return a notice's text in pieces that fit, followed by its files. A file that is not sent is named."""
    if notice.to.platform == WEBHOOK.name:
        return [_as_json(board, notice, artifacts)]
    text = notice_text.text(notice)
    sent = [file for file in artifacts if 0 < file.size <= connection.file_limit][:_MOST_FILES]
    for file in artifacts:
        if file not in sent:
            why = _why_not_sent(file, connection)
            text += f"\n\n{file.name} ({file.size:,} bytes) {why}. It is kept as {file.path}"
    return [*notice_text.split(text, connection.text_limit), *(Path(file.path or "") for file in sent)]


def _why_not_sent(file: File, connection: Connection) -> str:
    if not file.size:
        return "is empty"
    if file.size > connection.file_limit:
        return "is too large to send"
    return "is not sent"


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
