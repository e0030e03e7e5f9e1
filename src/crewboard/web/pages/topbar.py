"""The parts of the top bar that change."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs.readiness import board_readiness
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/topbar")
def topbar(
    request: Request, session: RequestSession, view: Annotated[str, Query(pattern=r"^[\w-]*$")] = ""
) -> HTMLResponse:
    """Render the bar. `view` is the first part of the page's path, which a change of board keeps."""
    readiness = board_readiness(session)
    tells_why = not session.actor.tenants  # a provider's error may come from another tenant's card
    return page(request, session, "shell/topbar.html", view_path=view, readiness=readiness, tells_why=tells_why)
