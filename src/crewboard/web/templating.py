"""Turning templates into responses."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from crewboard.access import sign_in
from crewboard.access.session import Session
from crewboard.domain import clock
from crewboard.domain.records import Run
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.text import one_line
from crewboard.verbs import dashboard


def age(moment: float) -> str:
    return clock.span(clock.now() - moment)


def tokens(number: int) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.1f}".removesuffix(".0") + unit
    return str(number)


def tokens_used(spend: Spend | Run) -> str:
    """Return the tokens of a spend or a run, and say so where some or all are not known."""
    known = spend.input_tokens + spend.output_tokens
    if not spend.unknown_requests:
        return tokens(known)
    return f"{tokens(known)} + unknown" if known else "unknown"


templates = Environment(
    loader=PackageLoader("crewboard.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
templates.filters.update(
    age=age,
    span=clock.span,
    local=clock.local,
    dollars=lambda usd: "" if usd is None else dollars(usd),
    tokens=tokens,
    tokens_used=tokens_used,
    thousands="{:,}".format,
    one_line=one_line,
)


def fragment(template: str, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(context), headers={"Cache-Control": "no-store"})


def page(request: Request, session: Session, template: str, /, **context: Any) -> HTMLResponse:
    """Render a template that extends base.html."""
    masthead = dashboard.masthead(session)
    actor = session.actor
    return fragment(
        template,
        path=request.url.path,
        board=session.board,
        masthead=masthead,
        signed_in_as=None if actor.is_owner else actor.name,
        links_audit=sign_in.has_people(session) if actor.is_owner else actor.access == "admin",
        **context,
    )
