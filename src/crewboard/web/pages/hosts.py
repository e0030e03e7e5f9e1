"""The page that lists a fleet's hosts."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs.hosts import list_hosts
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/hosts")
def hosts(request: Request, session: RequestSession) -> HTMLResponse:
    return page(request, session, "hosts.html", hosts=list_hosts(session))
