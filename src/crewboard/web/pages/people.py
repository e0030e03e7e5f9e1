"""The page that manages people, and what lets each of them in."""

from collections import defaultdict
from collections.abc import Iterable

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.services import edit_tokens
from crewboard.verbs.chat_accounts import LinkedAccount, list_accounts
from crewboard.verbs.sessions import BrowserSession, list_sessions
from crewboard.verbs.tokens import Token, list_tokens
from crewboard.verbs.users import list_users
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


def _by_person(found: Iterable[BrowserSession | Token | LinkedAccount]) -> dict[str, list[object]]:
    grouped: dict[str, list[object]] = defaultdict(list)
    for one in found:
        grouped[one.user].append(one)
    return grouped


@router.get("/people")
def people(request: Request, session: RequestSession) -> HTMLResponse:
    return page(
        request,
        session,
        "manage/people.html",
        state_of=edit_tokens.of,
        people=list_users(session),
        browsers=_by_person(list_sessions(session)),
        api_tokens=_by_person(list_tokens(session)),
        accounts=_by_person(list_accounts(session)),
    )
