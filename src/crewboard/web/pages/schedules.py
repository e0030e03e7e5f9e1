"""The page that lists schedules."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain import cron
from crewboard.rendering.schedules import outcome, upcoming
from crewboard.verbs.schedules import list_schedules
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/schedules")
def schedules(request: Request, session: RequestSession) -> HTMLResponse:
    found = list_schedules(session)
    return page(
        request, session, "schedules.html", schedules=found, shown=cron.shown, outcome=outcome, upcoming=upcoming
    )
