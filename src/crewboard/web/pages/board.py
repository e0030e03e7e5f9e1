"""The page of columns and cards."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.states import Status
from crewboard.domain.text import cleaned
from crewboard.verbs import columns, dashboard
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)

# Cards in a column: at first, with each "Show more", and at most.
FIRST = 20
STEP = 60
MOST = 500
LABELS = {status: status.title() for status in Status} | {Status.RUNNING: "In Progress"}


@router.get("/")
def board(
    request: Request,
    session: RequestSession,
    *,
    q: str = "",
    tenant: str = "",
    assignee: str = "",
    archived: bool = False,
    lanes: bool = False,
    more: Annotated[Sequence[str], Query()] = (),
) -> HTMLResponse:
    """Show the board. `more` names a column once for each time that it was extended."""
    filters = cleaned({"search": q.strip(), "tenant": tenant, "assignee": assignee.lower()}, str)
    shown = [status for status in Status if archived or status is not Status.ARCHIVED]
    sizes = {status: min(FIRST + STEP * more.count(status), MOST) for status in shown}
    return page(
        request,
        session,
        "board.html",
        view=dashboard.columns(session, sizes, **filters),
        filters=filters,
        archived=archived,
        lanes=lanes,
        most=MOST,
        labels=LABELS,
        moving=columns,
    )
