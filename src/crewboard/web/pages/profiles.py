"""The page that lists profiles, with what each has done lately."""

from collections import defaultdict

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.services.charts import Output
from crewboard.verbs import dashboard
from crewboard.verbs.profiles import list_profiles
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)

_DAYS = 30


@router.get("/profiles")
def profiles(request: Request, session: RequestSession) -> HTMLResponse:
    found = sorted(list_profiles(session), key=lambda profile: not profile.on_disk)
    outputs = defaultdict(Output, dashboard.spend(session, _DAYS).profiles)
    return page(request, session, "profiles.html", roles=found, outputs=outputs)
