"""The page that draws runs along a time axis."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs import dashboard
from crewboard.web import timeline_layout
from crewboard.web.pages import spans
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)

_SECONDS = {"latest": 0, "15m": 900, "1h": 3600, "24h": 86400, "7d": 604800}


@router.get("/timeline")
def timeline(request: Request, session: RequestSession, span: str = "latest") -> HTMLResponse:
    activity = dashboard.timeline(session, spans.length(_SECONDS, span))
    return page(
        request,
        session,
        "timeline.html",
        activity=activity,
        lanes=timeline_layout.lanes(activity),
        ticks=timeline_layout.ticks(activity),
        spans=_SECONDS,
        span=span,
    )
