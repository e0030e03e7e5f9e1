"""The page that shows who did what."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.errors import Invalid, NotFound
from crewboard.verbs.audit import audit
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)
_SHOWN = 200


@router.get("/audit")
def calls(
    request: Request, session: RequestSession, user: str = "", card: str = "", since: str = "", until: str = ""
) -> HTMLResponse:
    filters = {"user": user, "card": card, "since": since, "until": until}
    entries = []
    mistake = ""
    try:
        entries = audit(session, limit=_SHOWN, **filters)[::-1]
    except (Invalid, NotFound) as error:
        mistake = str(error)
    is_cut = len(entries) == _SHOWN
    return page(request, session, "audit.html", entries=entries, filters=filters, mistake=mistake, is_cut=is_cut)
