"""The full form for a card. Its fields are the parameters of `create`, so a new option appears unasked."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from crewboard.access.actor import Actor
from crewboard.calls import parser
from crewboard.domain.errors import NotFound
from crewboard.domain.records import HUMAN
from crewboard.domain.translations import look_up
from crewboard.services.task_options import OPTIONS
from crewboard.verbs import goal_pages, listing, task_drawer
from crewboard.web import viewer
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)

_MATCHES = 8
_MOST_CHOSEN = 200


@router.get("/new")
def card_form(request: Request, session: RequestSession) -> HTMLResponse:
    session.actor.require("member")
    names = goal_pages.names(session)
    parameters = [one for one in viewer.VERBS["create"].parameters if _may_set(session.actor, one.name)]
    return page(
        request,
        session,
        "card_form.html",
        fields={one.name: (one, parser.shape(one)) for one in parameters},
        helps={one.name: look_up(one.help, viewer.language()) for one in parameters},
        offered={
            "assignee": names.profiles,
            "reviewer": [HUMAN, *names.profiles],
            "project": names.projects,
            "tenant": names.tenants,
        },
    )


def _may_set(actor: Actor, name: str) -> bool:
    if name == "created_by":
        return actor.is_owner
    return actor.has("admin") or not (name in OPTIONS and OPTIONS[name].needs_admin)


@router.get("/new/parents")
def parents(
    session: RequestSession, q: str = "", chosen: Annotated[Sequence[str], Query(max_length=_MOST_CHOSEN)] = ()
) -> HTMLResponse:
    """Show the chosen parents, and then the cards that match the search."""
    cards = {}
    for task_id in chosen:
        with suppress(NotFound):  # purged since it was chosen
            cards[task_id] = task_drawer.get_task(session, task_id)
    words = q.strip()
    matches = list(listing.list_cards(session, search=words, sort="created-desc", limit=_MATCHES)) if words else []
    cards |= {card.id: card for card in matches}
    return fragment("goals/parents.html", cards=cards.values(), chosen=chosen, found_none=words and not matches)
