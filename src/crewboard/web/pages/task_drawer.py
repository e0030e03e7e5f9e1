"""The drawer that opens on a task, and the parts of it that load on request."""

from functools import partial
from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse

from crewboard.domain.records import Event
from crewboard.domain.serialization import plain
from crewboard.domain.states import Status
from crewboard.domain.text import one_line
from crewboard.rendering import events
from crewboard.rendering.style import Style
from crewboard.services.code_review import View
from crewboard.verbs import task_drawer as verbs
from crewboard.verbs.runs import context
from crewboard.web import diffs, markdown, words
from crewboard.web.files import RowId
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment

router = APIRouter(include_in_schema=False)


@router.get("/cards/{task_id}/drawer")
def drawer(request: Request, session: RequestSession, task_id: str, view: View = View.ALL) -> HTMLResponse:
    """Show the drawer. A list's name in the query, as in `?comments=40`, gives the row at which its page starts."""
    starts = {name: int(at) for name, at in request.query_params.items() if at.isdecimal() and len(at) < 12}
    details = verbs.details(session, task_id, starts)
    files = markdown.Files(session.board, tuple(details.file_ids.items()))
    return fragment(
        "drawer/card.html",
        board=session.board,
        view=view,
        file_bytes=session.settings.file_bytes,
        markdown=partial(markdown.render, files=files),
        opening=markdown.opening,
        particulars=_payload_line,
        **vars(details),
    )


def _payload_line(event: Event) -> str:
    return one_line(events.detail(event, Style(translate=words.said)), 300)


@router.get("/cards/{task_id}/text/{field}")
def whole_text(
    session: RequestSession, task_id: str, field: Literal["body", "result", "block_reason"]
) -> PlainTextResponse:
    return PlainTextResponse(getattr(verbs.get_task(session, task_id), field) or "")


@router.get("/cards/{task_id}/context")
def handoff(session: RequestSession, task_id: str) -> PlainTextResponse:
    return PlainTextResponse(context(session, task_id))


@router.get("/comments/{comment_id}")
def whole_comment(session: RequestSession, comment_id: RowId) -> PlainTextResponse:
    return PlainTextResponse(verbs.comment_text(session, comment_id))


@router.get("/revisions/{revision_id}")
def whole_revision(session: RequestSession, revision_id: RowId) -> PlainTextResponse:
    return PlainTextResponse(verbs.revision_text(session, revision_id))


@router.get("/runs/{run_id}/summary")
def whole_summary(session: RequestSession, run_id: RowId) -> PlainTextResponse:
    run = verbs.get_run(session, run_id)
    return PlainTextResponse("\n\n".join(filter(None, [run.summary, run.error])))


@router.get("/runs/{run_id}/log")
def whole_log(session: RequestSession, run_id: RowId) -> PlainTextResponse:
    run = verbs.get_run(session, run_id)
    download = {"Content-Disposition": f'attachment; filename="{run.task_id}-run-{run.id}.log"'}
    return PlainTextResponse(verbs.whole_log(session, run_id), headers=download)


@router.get("/runs/{run_id}/tail")
def log_tail(session: RequestSession, run_id: RowId, at: int = 0) -> JSONResponse:
    return JSONResponse(plain(verbs.log_tail(session, run_id, at)))


@router.get("/runs/{run_id}/check")
def check_output(session: RequestSession, run_id: RowId) -> HTMLResponse:
    return fragment("drawer/check.html", output=verbs.check_output(session, run_id))


@router.get("/cards/{task_id}/editor")
def editor(session: RequestSession, task_id: str) -> HTMLResponse:
    task, state = verbs.brief(session, task_id)
    return fragment("drawer/editor.html", task=task, state=state)


@router.get("/cards/{task_id}/diff", response_model=None)
def diff(
    session: RequestSession, task_id: str, view: View = View.ALL, path: str | None = None, raw: bool = False
) -> HTMLResponse | PlainTextResponse:
    """Show a card's changes: all its files, or the lines of the one at `path`."""
    task = verbs.get_task(session, task_id)
    changes = verbs.diff(session, task.id, view)
    if raw:
        return PlainTextResponse(changes.patch)
    files = diffs.files(changes.patch)
    return fragment(
        "drawer/diff.html",
        files=files if path is None else [file for file in files if file.path == path],
        lines_only=path is not None,
        remarks=changes.remarks,
        in_review=task.status is Status.REVIEW,
        address=f"/cards/{task.id}/diff?" + urlencode({"view": view, "board": session.board}),
        rows=diffs.first_rows,
        most_files=diffs.MOST_FILES,
        most_lines=diffs.MOST_LINES,
    )
