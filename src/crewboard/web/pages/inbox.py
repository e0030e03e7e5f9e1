"""All that needs this person, on every board."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.services.needs import MOST
from crewboard.verbs import goal_pages
from crewboard.web import markdown
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)


@router.get("/inbox")
def inbox(request: Request, session: RequestSession) -> HTMLResponse:
    return page(request, session, "inbox.html", inbox=goal_pages.inbox(session), most=MOST, markdown=markdown.render)


@router.get("/inbox/count")
def count(session: RequestSession) -> HTMLResponse:
    return fragment("goals/count.html", count=goal_pages.inbox_count(session), most=MOST)
