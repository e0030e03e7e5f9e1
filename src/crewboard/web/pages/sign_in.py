"""Accepting an invitation, and signing out."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from crewboard.access import sign_in
from crewboard.access.session import Session
from crewboard.domain.text import phrase
from crewboard.web import identity
from crewboard.web.errors import Unauthorized
from crewboard.web.templating import fragment

router = APIRouter(include_in_schema=False)


@router.get("/join/style.css")
def style() -> FileResponse:
    return FileResponse(Path(__file__).parents[1] / "static" / "style.css")


@router.get("/join/{secret}")
def invitation(request: Request, secret: str) -> HTMLResponse:
    """Show a button, and use nothing up: chat apps and mail scanners fetch the links that they see."""
    return fragment("sign_in.html", invited=request.app.state.identities.invited(secret))


@router.post("/join/{secret}")
def accept(request: Request, secret: str) -> Response:
    request.app.state.identities.invited(secret)
    with _home_session(request) as session:
        cookie = sign_in.accept_invite(session, secret, request.headers.get("user-agent", ""))
        seconds = session.settings.session_days * 86400
    if not cookie:
        raise Unauthorized(phrase("This link has just been used. Ask for a new one."))
    signed_in = RedirectResponse("/", 303)
    identity.set_cookie(signed_in, request, cookie, seconds)
    return signed_in


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    with _home_session(request) as session:
        sign_in.sign_out(session, request.cookies.get(identity.cookie_name(request), ""))
    signed_out = fragment("sign_in.html", invited=None)
    signed_out.delete_cookie(identity.cookie_name(request))
    return signed_out


def _home_session(request: Request) -> Session:
    server: Session = request.app.state.session
    return server.on(server.board)
