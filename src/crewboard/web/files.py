"""A card's files in the browser: download and preview."""

import mimetypes
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from fastapi import Path as InPath
from fastapi.responses import FileResponse, HTMLResponse

from crewboard.documents import text as text_files
from crewboard.domain.encodings import BOM, Encoding
from crewboard.domain.errors import Invalid
from crewboard.verbs import task_drawer
from crewboard.web import markdown
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment
from crewboard.workspaces import local_store

router = APIRouter()

RowId = Annotated[int, InPath(ge=0, lt=2**63)]
PREVIEW_BYTES = 100_000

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
        filename=local_store.stored_name(path.name),
        content_disposition_type="inline" if kind else "attachment",
    )


@router.get("/files/{file_id}/preview", include_in_schema=False)
def preview(session: RequestSession, file_id: RowId) -> HTMLResponse:
    path = task_drawer.file_path(session, file_id)
    text = ""
    guessed = ""
    kind = _KINDS.get(path.suffix.lower())
    if not kind:
        try:
            encoding = text_files.encoding_of(path)
        except Invalid:
            kind = "binary"
        else:
            text = session.current.mask(_start(path, encoding))
            kind = "markdown" if path.suffix.lower() in (".md", ".markdown") else "text"
            guessed = encoding.name if encoding.is_guess else ""
    return fragment(
        "drawer/preview.html",
        kind=kind,
        name=path.name,
        file_id=file_id,
        board=session.board,
        text=markdown.render(text) if kind == "markdown" else text,
        guessed=guessed,
        cut=path.stat().st_size > PREVIEW_BYTES,
    )


def _start(path: Path, encoding: Encoding) -> str:
    with path.open("rb") as file:
        return file.read(PREVIEW_BYTES).decode(encoding.name, "replace").removeprefix(BOM)
