"""The page that manages boards, and keeps house."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain import clock
from crewboard.domain.states import Status
from crewboard.settings.home import DEFAULT_BOARD
from crewboard.verbs.boards import list_boards, list_removed_boards
from crewboard.web import viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/boards")
def boards(request: Request, session: RequestSession) -> HTMLResponse:
    return page(
        request,
        session,
        "manage/boards.html",
        boards=list_boards(session),
        removed=list_removed_boards(session) if viewer.may("boards removed") else [],
        default_board=DEFAULT_BOARD,
        statuses=list(Status),
        now=clock.now(),
    )
