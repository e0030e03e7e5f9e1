"""The page of columns and cards, and the palette's search."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.states import Status
from crewboard.domain.text import cleaned
from crewboard.services.overview import MOST_MATCHES, Selected
from crewboard.verbs import board_view, columns
from crewboard.web import viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)

# Cards in a column: at first, with each "Show more", and at most.
FIRST = 20
STEP = 60
MOST = 500
MOST_ADDED = 20


def _filters(q: str, tenant: str, assignee: str) -> dict[str, str]:
    filters: dict[str, str] = cleaned({"search": q.strip(), "tenant": tenant, "assignee": assignee.lower()}, str)
    return filters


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
    added: Annotated[Sequence[str], Query()] = (),
) -> HTMLResponse:
    """Show the board. `more` names a column once for each time that it was extended, and `added` the new cards."""
    filters = _filters(q, tenant, assignee)
    shown = [status for status in Status if archived or status is not Status.ARCHIVED]
    sizes = {status: min(FIRST + STEP * more.count(status), MOST) for status in shown}
    return page(
        request,
        session,
        "board.html",
        view=board_view.columns(session, sizes, added=added[-MOST_ADDED:], zone=viewer.zone_name(), **filters),
        filters=filters,
        archived=archived,
        lanes=lanes,
        most=MOST,
        most_matches=MOST_MATCHES,
        moving=columns,
    )


@router.get("/selection")
def selection(
    session: RequestSession, *, status: Status = Status.READY, q: str = "", tenant: str = "", assignee: str = ""
) -> list[Selected]:
    """List the cards of a column that "select all matching" takes."""
    return board_view.selection(session, status, **_filters(q, tenant, assignee))


@router.get("/palette")
def palette(session: RequestSession, q: str = "") -> HTMLResponse:
    """List the cards that the palette finds."""
    return fragment("palette_cards.html", hits=board_view.search(session, q))
