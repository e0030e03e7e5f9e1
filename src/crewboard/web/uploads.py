"""Files that are sent over HTTP: to a card that exists, or together with a new card or workflow."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect

from crewboard.access.session import Session
from crewboard.calls import remote
from crewboard.calls.tool_schemas import arguments_model
from crewboard.calls.verb import Verb
from crewboard.domain.chat import Uploads
from crewboard.domain.errors import Invalid, StorageError, TooLarge
from crewboard.domain.serialization import plain
from crewboard.services.attachments import MOST_AT_ONCE
from crewboard.verbs import task_drawer
from crewboard.verbs.attachments import attach
from crewboard.web import once
from crewboard.web.auth import UPLOADS
from crewboard.web.request_session import RequestSession
from crewboard.workspaces import local_store

router = APIRouter(prefix=UPLOADS)

NAME_BYTES = 255
_BINARY = {"type": "string", "format": "binary"}
_BYTES = {"content": {"application/octet-stream": {"schema": _BINARY}}}
_FIELDS = {"arguments": {"type": "string"}, "attach": {"type": "array", "items": _BINARY}}
_FORM = {"content": {"multipart/form-data": {"schema": {"type": "object", "properties": _FIELDS}}}}
_FORM_HELP = 'Send a multipart form: the JSON object in a field "arguments", and each file as "attach".'


@router.post("", openapi_extra={"requestBody": _BYTES})
async def upload(request: Request, session: RequestSession, task_id: str, name: str) -> JSONResponse:
    """Attach the request's body to a card, as a file of this name."""
    name = _file_name(name)
    limit = session.settings.file_bytes
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Invalid("Send the file's bytes as the body, not a form. With curl, that is --data-binary @FILE.")
    too_large = TooLarge(f'"{name}" is over the limit of {limit:,} bytes (setting file_bytes).')
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    await run_in_threadpool(task_drawer.get_task, session, task_id)  # refuse before the bytes are sent
    with _receiving(session, f'"{name}"') as folder:
        path = folder / name
        with path.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > limit:
                    raise too_large
                await run_in_threadpool(file.write, chunk)
        added = await run_in_threadpool(attach, session, task_id, Uploads([str(path)]))
    return JSONResponse(plain(added))


@router.post("/create", openapi_extra={"requestBody": _FORM})
async def create_with_files(request: Request, session: RequestSession) -> JSONResponse:
    """Put up a card with files. `arguments` is the JSON object that /api/create takes."""
    return await _call_with_files(remote.offered()["create"], request, session)


@router.post("/workflow", openapi_extra={"requestBody": _FORM})
async def workflow_with_files(request: Request, session: RequestSession) -> JSONResponse:
    """Create a workflow's cards with files. `arguments` is the JSON object that /api/workflow takes."""
    return await _call_with_files(remote.offered()["workflow"], request, session)


@router.post("/goal", openapi_extra={"requestBody": _FORM})
async def goal_with_files(request: Request, session: RequestSession) -> JSONResponse:
    """Put up a goal with files. `arguments` is the JSON object that /api/goal takes."""
    return await _call_with_files(remote.offered()["goal"], request, session)


@router.post("/reply", openapi_extra={"requestBody": _FORM})
async def reply_with_files(request: Request, session: RequestSession) -> JSONResponse:
    """Reply to a goal with files. `arguments` is the JSON object that /api/reply takes."""
    return await _call_with_files(remote.offered()["reply"], request, session)


async def _call_with_files(verb: Verb, request: Request, session: Session) -> JSONResponse:
    settings = session.settings
    if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > settings.file_bytes:
        limit = f"{settings.file_bytes:,} bytes (setting file_bytes)"
        raise TooLarge(f"A form must state its length, and the limit for all its files together is {limit}.")
    with _receiving(session, "the form") as folder:
        most_json = 6 * 2 * settings.text_bytes  # an escape takes six bytes
        async with request.form(max_files=MOST_AT_ONCE, max_fields=1, max_part_size=most_json) as form:
            arguments = _arguments(verb, form)
            paths = [await run_in_threadpool(_save, sent, folder) for sent in form.getlist("attach")]
        on_host = arguments.get("attach")
        arguments["attach"] = [*on_host, *paths] if on_host else Uploads(paths)
        return JSONResponse(plain(await run_in_threadpool(once.call, request, verb, session, arguments)))


def _arguments(verb: Verb, form: FormData) -> dict[str, Any]:
    text = form.get("arguments")
    if not isinstance(text, str) or form.keys() - _FIELDS.keys():
        raise Invalid(_FORM_HELP)
    try:
        given = arguments_model(verb, remote.parameters(verb)).model_validate_json(text)
    except ValidationError as error:
        raise RequestValidationError([{**one, "loc": ("body", *one["loc"])} for one in error.errors()]) from None
    return {name: getattr(given, name) for name in given.model_fields_set}


def _save(sent: UploadFile | str, folder: Path) -> str:
    """Write a file of the form, and return its path. Each gets a folder, so that two of one name are both seen."""
    if isinstance(sent, str):
        raise Invalid(_FORM_HELP)
    path = Path(mkdtemp(dir=folder), _file_name(sent.filename or ""))
    with path.open("wb") as file:
        shutil.copyfileobj(sent.file, file)
    return str(path)


def _file_name(sent: str) -> str:
    """Return the name without the sender's folders."""
    name = local_store.stored_name(re.split(r"[/\\]", sent)[-1]).strip()
    if name in ("", ".", "..") or len(name.encode()) > NAME_BYTES:
        raise Invalid(f"Give the file a name of 1 to {NAME_BYTES} bytes, such as notes.txt.")
    return name


@contextmanager
def _receiving(session: Session, what: str) -> Iterator[Path]:
    """Yield a folder for what arrives. It is in the home, because the system's temporary folder is often in memory."""
    try:
        session.home.make()
        with TemporaryDirectory(prefix="upload-", dir=session.home.path) as folder:
            yield Path(folder)
    except ClientDisconnect:
        raise Invalid(f"The upload of {what} broke off. Send it again.") from None
    except OSError as error:
        raise StorageError(f"The upload of {what} cannot be stored: {error}") from error
