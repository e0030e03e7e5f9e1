"""The page that draws runs along a time axis."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.errors import Invalid
from crewboard.verbs import dashboard, role_troubles
from crewboard.web import timeline_layout, viewer
from crewboard.web.pages import spans
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page
from crewboard.web.time_axis import TimeAxis

router = APIRouter(include_in_schema=False)

_SECONDS = {"latest": 0, "15m": 900, "1h": 3600, "24h": 86400, "7d": 604800}
_ZOOMS = {str(zoom): zoom for zoom in (1, 2, 4, 8, 16, 32)}  # timeline.css has a rule for each


@router.get("/timeline")
def timeline(
    request: Request, session: RequestSession, span: str = "latest", goal: str = "", zoom: str = "1"
) -> HTMLResponse:
    activity = dashboard.timeline(session, spans.length(_SECONDS, span), goal or None)
    if zoom not in _ZOOMS:
        raise Invalid(f'"{zoom[:40]}" is not a zoom of this view. There are: {", ".join(_ZOOMS)}.')
    axis = TimeAxis(activity, _ZOOMS[zoom])
    lanes = timeline_layout.lanes(activity, axis)
    return page(
        request,
        session,
        "timeline.html",
        activity=activity,
        axis=axis,
        ticks=axis.ticks(viewer.zone()),
        lanes=lanes,
        setbacks=timeline_layout.setbacks(lanes),
        troubles=role_troubles.troubles(session),
        spans=_SECONDS,
        span=span,
        zooms=_ZOOMS.values(),
        query={"board": session.board, "span": span, "goal": goal, "zoom": zoom},
    )
