"""A card's files in the browser: download, preview and upload."""

import mimetypes
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from starlette.requests import ClientDisconnect

from crewboard.access.session import Session
from crewboard.board.files import FILES
from crewboard.domain.errors import Invalid, NotFound, StorageError, TooLarge
from crewboard.domain.serialization import plain
from crewboard.services.file_storage import local
from crewboard.verbs.attachments import attach
from crewboard.web import markdown
from crewboard.web.sessions import Opened
from crewboard.web.templating import fragment

router = APIRouter()

RowId = Annotated[int, InPath(ge=0, lt=2**63)]
PREVIEW_BYTES = 100_000
NAME_BYTES = 255

_SHOWN_AS = {
    "image": ".png .jpg .jpeg .gif .webp .avif .svg",
    "video": ".mp4 .webm .mov",
    "audio": ".mp3 .wav .ogg .m4a",
    "pdf": ".pdf",
    "page": ".html .htm",
}
_KINDS = {suffix: kind for kind, suffixes in _SHOWN_AS.items() for suffix in suffixes.split()}
_FETCHES_NOTHING = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'; "
    "frame-ancestors 'self'"
)


def _stored(session: Session, file_id: int) -> Path:
    with session.read() as tx:
        file = FILES.first(tx, "WHERE id = ?", file_id)
    if not file:
        raise NotFound(f"There is no file {file_id} on this board.")
    return local(session, file.key)


@router.get("/files/{file_id}", include_in_schema=False)
def download(session: Opened, file_id: RowId, inline: bool = False) -> FileResponse:
    path = _stored(session, file_id)
    kind = _KINDS.get(path.suffix.lower()) if inline else None
    # The sandbox gives a document an origin of its own, and no scripts. Browsers refuse to show a PDF in one.
    policy = _FETCHES_NOTHING if kind == "pdf" else f"sandbox; {_FETCHES_NOTHING}"
    return FileResponse(
        path,
        headers={"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"},
        media_type=(kind and mimetypes.guess_type(f"file{path.suffix}")[0]) or "application/octet-stream",
        filename=_plain_name(path.name),
        content_disposition_type="inline" if kind else "attachment",
    )


@router.get("/files/{file_id}/preview", include_in_schema=False)
def preview(session: Opened, file_id: RowId) -> HTMLResponse:
    path, text = _stored(session, file_id), ""
    if not (kind := _KINDS.get(path.suffix.lower())):
        with path.open("rb") as file:
            start = file.read(PREVIEW_BYTES)
        encoding = "utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        text = session.current.mask(start.decode(encoding, "replace"))
        kind = "binary" if "\0" in text else "markdown" if path.suffix.lower() in (".md", ".markdown") else "text"
    return fragment(
        "drawer/preview.html",
        kind=kind,
        name=path.name,
        file_id=file_id,
        board=session.board,
        text=markdown.render(text) if kind == "markdown" else text,
        cut=path.stat().st_size > PREVIEW_BYTES,
    )


def _plain_name(name: str) -> str:
    """No folders, no control characters, and none of the marks that make an extension read backwards."""
    return re.sub(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]", "_", re.split(r"[/\\]", name)[-1]).strip()


def _check_card(session: Session, task_id: str) -> None:
    with session.read() as tx:
        session.card(tx, task_id)


_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("/api/upload", openapi_extra={"requestBody": _BYTES})
async def upload(request: Request, session: Opened, task_id: str, name: str) -> JSONResponse:
    """Attach the request's body to a card, as a file of this name."""
    name, limit = _plain_name(name), session.settings.file_bytes
    if name in ("", ".", "..") or len(name.encode()) > NAME_BYTES:
        raise Invalid(f"Give the file a name of 1 to {NAME_BYTES} bytes, such as notes.txt.")
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Invalid("Send the file's bytes as the body, not a form. With curl, that is --data-binary @FILE.")
    too_large = TooLarge(f'"{name}" is over the limit of {limit:,} bytes (setting file_bytes).')
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    await run_in_threadpool(_check_card, session, task_id)
    try:
        # In the home, because the system's temporary folder is often in memory.
        with TemporaryDirectory(prefix="upload-", dir=session.home.path) as folder:
            with (path := Path(folder, name)).open("wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > limit:
                        raise too_large
                    await run_in_threadpool(file.write, chunk)
            return JSONResponse(plain(await run_in_threadpool(attach, session, task_id, str(path))))
    except ClientDisconnect:
        raise Invalid(f'The upload of "{name}" broke off. Send it again.') from None
    except OSError as error:
        raise StorageError(f'"{name}" cannot be stored: {error}') from error
