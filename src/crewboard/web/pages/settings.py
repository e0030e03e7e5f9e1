"""The pages that set a home up: the first run, the settings and keys, and chat."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs import chat_accounts, settings_page, subscriptions
from crewboard.web import first_run, rest
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)
router.include_router(rest.unlisted("dashboard-setup", "dashboard-config-set", "dashboard-chat-tie"))


@router.get("/start")
def start(request: Request, session: RequestSession) -> HTMLResponse:
    return page(request, session, "start.html", start=first_run.start(session))


@router.get("/settings")
def settings(request: Request, session: RequestSession) -> HTMLResponse:
    return page(request, session, "settings.html", home=settings_page.home_settings(session))


@router.get("/chat")
def chat(request: Request, session: RequestSession) -> HTMLResponse:
    chats = settings_page.chats(session)
    linked = chat_accounts.list_accounts(session)
    return page(
        request,
        session,
        "chat.html",
        chats=chats,
        linked=linked,
        subscriptions=subscriptions.notify_list(session),
        most=settings_page.MOST_CHATS,
    )
