"""The card drawer, and the parts of it that load on request."""

import codecs
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse

from crewboard.access.session import Session
from crewboard.board import folder_changes, offers, revisions, runs, spending, task_trees, tasks
from crewboard.board.comments import COMMENTS
from crewboard.board.queries import pages
from crewboard.domain.errors import NotFound
from crewboard.domain.records import Event, Run
from crewboard.domain.text import one_line
from crewboard.services import assignees, shared_files
from crewboard.services.explanations import Explainer
from crewboard.web import files, markdown
from crewboard.web.files import RowId
from crewboard.web.sessions import Opened
from crewboard.web.templating import fragment
from crewboard.workspaces.git import worktrees

LOG_BYTES = 64_000
DIFF_LINES = 3_000

router = APIRouter()
router.include_router(files.router)


@router.get("/cards/{task_id}/drawer", include_in_schema=False)
def drawer(request: Request, session: Opened, task_id: str) -> HTMLResponse:
    """A list's name in the query, as in `?comments=40`, gives the row at which its page starts."""
    starts = {name: int(at) for name, at in request.query_params.items() if at.isdecimal() and len(at) < 12}
    with session.read() as tx:
        task = session.card(tx, task_id)
        facts = {
            "lists": {name: pages.of(tx, task.id, name, starts.get(name)) for name in pages.LISTS},
            "owner": task.part_of and tasks.get(tx, task.part_of),
            "latest": next(iter(runs.newest(tx, task.id, 1)), None),
            "offer": offers.of(tx, task),
            "progress": task_trees.progress(tx, task.id),
            "spend": spending.of_card(tx, task.id),
            "changes": folder_changes.of(tx, task.id),
            "tree_spend": spending.of_tree(tx, task.id),
        }
    Explainer(session)([task])
    return fragment(
        "drawer/card.html",
        task=task,
        board=session.board,
        profiles=[role.name for role in assignees.everyone(session)],
        file_bytes=session.settings.file_bytes,
        page_size=pages.SIZE,
        markdown=markdown.render,
        particulars=_particulars,
        **facts,
    )


def _particulars(event: Event) -> str:
    return one_line(" · ".join(f"{name}: {one_line(str(value), 120)}" for name, value in event.payload.items()), 300)


@router.get("/cards/{task_id}/text/{field}", include_in_schema=False)
def whole_text(session: Opened, task_id: str, field: Literal["body", "result", "block_reason"]) -> PlainTextResponse:
    with session.read() as tx:
        return PlainTextResponse(getattr(session.card(tx, task_id), field) or "")


@router.get("/comments/{comment_id}", include_in_schema=False)
def whole_comment(session: Opened, comment_id: RowId) -> PlainTextResponse:
    with session.read() as tx:
        if not (comment := COMMENTS.first(tx, "WHERE id = ?", comment_id)):
            raise NotFound(f"There is no comment {comment_id} on this board.")
    return PlainTextResponse(comment.body)


@router.get("/revisions/{revision_id}", include_in_schema=False)
def whole_revision(session: Opened, revision_id: RowId) -> PlainTextResponse:
    with session.read() as tx:
        revision = revisions.get(tx, revision_id)
    if not revision:
        raise NotFound(f"There is no earlier version {revision_id} on this board.")
    return PlainTextResponse(revision.text)


def _run(session: Session, run_id: int) -> Run:
    with session.read() as tx:
        if not (run := runs.get(tx, run_id)):
            raise NotFound(f"There is no run {run_id} on this board.")
    return run


@router.get("/runs/{run_id}/summary", include_in_schema=False)
def whole_summary(session: Opened, run_id: RowId) -> PlainTextResponse:
    run = _run(session, run_id)
    return PlainTextResponse("\n\n".join(filter(None, [run.summary, run.error])))


@router.get("/runs/{run_id}/log", include_in_schema=False)
def whole_log(session: Opened, run_id: RowId) -> FileResponse:
    run = _run(session, run_id)
    if not (path := shared_files.log(session, run)).exists():
        raise NotFound(f"Run {run_id} has no log on this host.")
    return FileResponse(path, media_type="text/plain", filename=f"{run.task_id}-run-{run.id}.log")


@router.get("/runs/{run_id}/tail", include_in_schema=False)
def log_tail(session: Opened, run_id: RowId, at: int = 0) -> JSONResponse:
    """The log from byte `at`. If that is too much, or the log has shrunk, only its end, and `skipped` says so."""
    run = _run(session, run_id)
    path, data, start = shared_files.log(session, run), b"", at
    if path.exists():
        size = path.stat().st_size
        if not max(0, size - LOG_BYTES) <= at <= size:
            start = max(0, size - LOG_BYTES)
        with path.open("rb") as file:
            file.seek(start)
            data = file.read(LOG_BYTES)
    text, used = codecs.utf_8_decode(data, "replace", False)  # a character cut in two waits for its other half
    return JSONResponse(
        {"text": session.current.mask(text), "at": start + used, "skipped": start != at, "live": run.ended_at is None}
    )


@router.get("/cards/{task_id}/diff", include_in_schema=False, response_model=None)
def diff(session: Opened, task_id: str, raw: bool = False) -> HTMLResponse | PlainTextResponse:
    with session.read() as tx:
        task = session.card(tx, task_id)
    patch = session.current.mask(worktrees.diff(session.home, session.board, task))
    if raw:
        return PlainTextResponse(patch)
    lines = patch.split("\n") if patch else []
    cut = len(lines) > DIFF_LINES
    return fragment("drawer/diff.html", lines=lines[:DIFF_LINES], cut=cut, task=task, board=session.board)
