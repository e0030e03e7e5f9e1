"""The page that manages schedules."""

from itertools import islice

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain import clock, cron, rhythms, zones
from crewboard.domain.errors import Invalid
from crewboard.verbs.projects import list_projects
from crewboard.verbs.schedule_edits import state_of
from crewboard.verbs.schedules import list_schedules
from crewboard.web import viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)
_TIMES_SHOWN = 3


def _rhythm(expression: str) -> rhythms.Rhythm | None:
    return rhythms.of(cron.fields(expression))


def _next_times(expression: str, zone: str) -> list[float]:
    return list(islice(cron.times(expression, zone, clock.now()), _TIMES_SHOWN))


@router.get("/schedules")
def schedules(request: Request, session: RequestSession) -> HTMLResponse:
    return page(
        request,
        session,
        "manage/schedules.html",
        schedules=list_schedules(session),
        projects=[(project.name, project.name) for project in list_projects(session)],
        own_zone=viewer.zone_name(),
        rhythm=_rhythm,
        state_of=state_of,
    )


@router.get("/schedules/times")
def times(session: RequestSession, expression: str = "", tz: str = "") -> HTMLResponse:
    """Say how a schedule that is being typed is understood."""
    try:
        zone = zones.name(tz or session.settings.timezone)
    except Invalid:
        return fragment("manage/schedule_times.html", is_zone_unknown=True)
    try:
        understood = cron.expression(expression)
        coming = _next_times(understood, zone)
    except Invalid:
        return fragment("manage/schedule_times.html")
    return fragment("manage/schedule_times.html", expression=understood, zone=zone, times=coming, rhythm=_rhythm)
