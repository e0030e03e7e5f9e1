"""Turning templates into responses."""

from datetime import datetime
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from crewboard.access.session import Session
from crewboard.domain import clock
from crewboard.domain.errors import Phrase
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.text import one_line, phrase
from crewboard.domain.translations import look_up
from crewboard.verbs import dashboard
from crewboard.web import viewer, words
from crewboard.web.sending import sends

_UNITS = {"zh": str.maketrans({"s": "秒", "m": "分钟", "h": "小时", "d": "天"})}


def span(seconds: float) -> str:
    return clock.span(seconds).translate(_UNITS.get(viewer.language(), {}))


def age(moment: float) -> str:
    return span(clock.now() - moment)


def local(moment: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Return a time as the viewer's clock shows it."""
    return datetime.fromtimestamp(moment, viewer.zone()).strftime(form)


def _translated(value: object) -> object:
    return words.said(value) if isinstance(value, Phrase | Reason) else value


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
    return _and_unknown(tokens(known) if known else None)


def cost(spend: Spend | Run) -> str:
    """Return the cost of a spend or a run, and say so where it may not cover all. It is empty if nothing was used."""
    if spend.cost_usd is None:
        return _and_unknown(None) if spend.requests else ""
    known = dollars(spend.cost_usd)
    return _and_unknown(known) if spend.unpriced_tokens or spend.unknown_requests else known


def _and_unknown(known: str | None) -> str:
    return words.said(phrase("{known} + unknown", known=known) if known else phrase("unknown"))


templates = Environment(
    loader=PackageLoader("crewboard.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    extensions=[words.NamingTemplates],
    finalize=_translated,
)
templates.globals.update(
    _=words.say,
    _n=words.say_counted,
    language=viewer.language,
    script_words=lambda: words.of_scripts(viewer.language()),
    may=viewer.may,
    sends=sends,
)
templates.filters.update(
    age=age,
    span=span,
    local=local,
    said=words.said,
    looked_up=lambda english: look_up(english, viewer.language()),
    dollars=lambda usd: "" if usd is None else dollars(usd),
    cost=cost,
    tokens=tokens,
    tokens_used=tokens_used,
    thousands="{:,}".format,
    one_line=one_line,
)


def fragment(template: str, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(context), headers={"Cache-Control": "no-store"})


def page(request: Request, session: Session, template: str, /, **context: Any) -> HTMLResponse:
    """Render a template that extends base.html."""
    return fragment(
        template,
        path=request.url.path,
        board=session.board,
        masthead=dashboard.masthead(session),
        signed_in_as=None if session.actor.is_owner else session.actor.name,
        **context,
    )
