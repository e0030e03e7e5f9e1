"""The board's page."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.states import Status
from crewboard.domain.text import cleaned
from crewboard.services.overview import overview
from crewboard.verbs import columns
from crewboard.web.sessions import Opened
from crewboard.web.templating import page

FIRST, STEP, MOST = 20, 60, 500  # cards in a column: at first, with each "Show more", and at most
LABELS = {status: status.title() for status in Status} | {Status.RUNNING: "In Progress"}

router = APIRouter(include_in_schema=False)


@router.get("/")
def board(
    request: Request,
    session: Opened,
    *,
    q: str = "",
    tenant: str = "",
    assignee: str = "",
    archived: bool = False,
    lanes: bool = False,
    more: Annotated[Sequence[str], Query()] = (),
) -> HTMLResponse:
    """`more` names a column once for each time that it was extended."""
    filters = cleaned({"search": q.strip(), "tenant": tenant, "assignee": assignee.lower()}, str)
    sizes = {s: min(FIRST + STEP * more.count(s), MOST) for s in Status if archived or s is not Status.ARCHIVED}
    view = overview(session, sizes, **filters)
    options = {"archived": archived, "lanes": lanes, "most": MOST, "labels": LABELS, "moving": columns}
    return page(request, session, "board.html", view=view, filters=filters, **options)
