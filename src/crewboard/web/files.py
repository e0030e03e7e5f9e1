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

from crewboard.domain.errors import Invalid, StorageError, TooLarge
from crewboard.domain.serialization import plain
from crewboard.verbs import task_drawer
from crewboard.verbs.attachments import attach
from crewboard.web import markdown
from crewboard.web.request_session import RequestSession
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


@router.get("/files/{file_id}", include_in_schema=False)
def download(session: RequestSession, file_id: RowId, inline: bool = False) -> FileResponse:
    path = task_drawer.file_path(session, file_id)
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
def preview(session: RequestSession, file_id: RowId) -> HTMLResponse:
    path = task_drawer.file_path(session, file_id)
    text = ""
    kind = _KINDS.get(path.suffix.lower())
    if not kind:
        with path.open("rb") as file:
            start = file.read(PREVIEW_BYTES)
        encoding = "utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        text = session.current.mask(start.decode(encoding, "replace"))
        kind = _text_kind(path, text)
    return fragment(
        "drawer/preview.html",
        kind=kind,
        name=path.name,
        file_id=file_id,
        board=session.board,
        text=markdown.render(text) if kind == "markdown" else text,
        cut=path.stat().st_size > PREVIEW_BYTES,
    )


def _text_kind(path: Path, text: str) -> str:
    if "\0" in text:
        return "binary"
    return "markdown" if path.suffix.lower() in (".md", ".markdown") else "text"


def _plain_name(name: str) -> str:
    """Return the name without folders, control characters, or marks that make an extension read backwards."""
    return re.sub(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]", "_", re.split(r"[/\\]", name)[-1]).strip()


_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("/api/upload", openapi_extra={"requestBody": _BYTES})
async def upload(request: Request, session: RequestSession, task_id: str, name: str) -> JSONResponse:
    """Attach the request's body to a card, as a file of this name."""
    name = _plain_name(name)
    limit = session.settings.file_bytes
    if name in ("", ".", "..") or len(name.encode()) > NAME_BYTES:
        raise Invalid(f"Give the file a name of 1 to {NAME_BYTES} bytes, such as notes.txt.")
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Invalid("Send the file's bytes as the body, not a form. With curl, that is --data-binary @FILE.")
    too_large = TooLarge(f'"{name}" is over the limit of {limit:,} bytes (setting file_bytes).')
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    await run_in_threadpool(task_drawer.get_task, session, task_id)  # refuse before the bytes are sent
    try:
        # In the home, because the system's temporary folder is often in memory.
        with TemporaryDirectory(prefix="upload-", dir=session.home.path) as folder:
            path = Path(folder, name)
            with path.open("wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > limit:
                        raise too_large
                    await run_in_threadpool(file.write, chunk)
            return JSONResponse(plain(await run_in_threadpool(attach, session, task_id, str(path))))
    except ClientDisconnect:
        raise Invalid(f'The upload of "{name}" broke off. Send it again.') from None
    except OSError as error:
        raise StorageError(f'"{name}" cannot be stored: {error}') from error
