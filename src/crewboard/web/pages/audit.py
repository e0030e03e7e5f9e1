"""The page that shows who did what."""

from datetime import datetime

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.errors import Invalid, NotFound
from crewboard.verbs.audit import audit
from crewboard.web import viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page
from crewboard.web.words import said

router = APIRouter(include_in_schema=False)
_SHOWN = 200


def _zoned(typed: str) -> str:
    """Give a date and time the viewer's zone, in which the page shows them. Leave anything else as it is."""
    try:
        written = datetime.fromisoformat(typed.strip())
    except ValueError:
        return typed
    return written.replace(tzinfo=written.tzinfo or viewer.zone()).isoformat()


@router.get("/audit")
def calls(
    request: Request, session: RequestSession, user: str = "", card: str = "", since: str = "", until: str = ""
) -> HTMLResponse:
    filters = {"user": user, "card": card, "since": since, "until": until}
    entries = []
    mistake = ""
    try:
        entries = audit(session, user=user, card=card, since=_zoned(since), until=_zoned(until), limit=_SHOWN)[::-1]
    except (Invalid, NotFound) as error:
        mistake = said(error)
    is_cut = len(entries) == _SHOWN
    return page(request, session, "manage/audit.html", entries=entries, filters=filters, mistake=mistake, is_cut=is_cut)
