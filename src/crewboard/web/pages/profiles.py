"""The page that lists profiles, and the page of each."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.states import Status
from crewboard.domain.text import phrase
from crewboard.profiles import presets, starters
from crewboard.services.charts import Output
from crewboard.verbs import dashboard, listing, memory, profile_page, role_troubles, show
from crewboard.verbs.profiles import Role, import_mcp, list_profiles
from crewboard.web import rest, viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)
router.include_router(
    rest.unlisted("dashboard-profile-create", "dashboard-skill-save", "dashboard-skill-rm", "dashboard-mcp-rm")
)

_DAYS = 30
_OPEN = (Status.RUNNING, Status.BLOCKED, Status.REVIEW, Status.READY, Status.TODO, Status.TRIAGE)


@router.get("/profiles")
def profiles(request: Request, session: RequestSession) -> HTMLResponse:
    return page(
        request,
        session,
        "profiles.html",
        roles=sorted(list_profiles(session), key=lambda profile: not profile.on_disk),
        outputs=defaultdict(Output, dashboard.spend(session, _DAYS, viewer.zone_name()).profiles),
        troubles=role_troubles.troubles(session),
        statuses=_OPEN,
        starters=starters.NAMES,
        agents=presets.known().values(),
    )


@router.get("/profiles/{name}")
def profile(request: Request, session: RequestSession, name: str, test: str = "") -> HTMLResponse:
    """Show a profile. `test` is the card of its test run."""
    name = name.lower()
    shown = None
    if viewer.may("dashboard-profile"):
        with suppress(Invalid, NotFound):  # it is broken or on another host, and its role says which
            shown = profile_page.shown_profile(session, name)
    role = next((one for one in list_profiles(session) if one.name == name and one.on_disk), None)
    if not (role or shown):
        raise NotFound(phrase('This board has no profile "{name}".', name=name))
    notes = []
    with suppress(Invalid, NotFound):
        notes = memory.list_notes(session, profile=name)
    return page(
        request,
        session,
        "profile.html",
        role=role or Role(name, "", None, {}, True, phrase("It works only on other boards.")),
        shown=shown,
        trouble=role_troubles.troubles(session).get(name),
        notes=notes,
        test=show.show(session, test) if test else None,
        why=listing.why(session, test) if test else None,
    )


@router.post("/profiles/{name}")
def edit(session: RequestSession, name: str, changes: Annotated[dict[str, str | list[str]], Body()]) -> None:
    state = str(changes.pop("state", ""))
    profile_page.edit_as_shown(session, name, changes, state=state)


@router.post("/profiles/{name}/mcp")
def add_servers(session: RequestSession, name: str, file: Annotated[str, Body(embed=True)] = "") -> dict[str, str]:
    return {"report": str(import_mcp(session, name, file))}
