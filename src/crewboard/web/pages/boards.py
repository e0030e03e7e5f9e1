"""The page that manages boards, and keeps house."""

from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.responses import HTMLResponse

from crewboard.domain import clock
from crewboard.domain.states import Status
from crewboard.settings.home import DEFAULT_BOARD
from crewboard.verbs.boards import list_boards, list_removed_boards
from crewboard.verbs.branding import list_brandings
from crewboard.verbs.hermes_import import import_hermes
from crewboard.web import rest, viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)
router.include_router(rest.unlisted("dashboard-doctor"))


@router.get("/boards")
def boards(request: Request, session: RequestSession) -> HTMLResponse:
    return page(
        request,
        session,
        "manage/boards.html",
        boards=list_boards(session),
        removed=list_removed_boards(session) if viewer.may("boards removed") else [],
        brandings=list_brandings(session),
        default_board=DEFAULT_BOARD,
        statuses=list(Status),
        now=clock.now(),
    )


@router.post("/boards/hermes")
def move_in(session: RequestSession, home: Annotated[str, Body(embed=True)] = "") -> dict[str, str]:
    return {"report": str(import_hermes(session, home))}
