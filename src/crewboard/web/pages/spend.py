"""The page of cost, tokens and finished tasks."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.spend import DAYS, dollars
from crewboard.services.charts import Output
from crewboard.verbs import dashboard
from crewboard.web import chart_layout, viewer
from crewboard.web.pages import spans
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page, tokens

router = APIRouter(include_in_schema=False)

_SECONDS = {period: days * 86400 for period, days in DAYS.items()}


@router.get("/spend")
def spend(request: Request, session: RequestSession, span: str = "30d") -> HTMLResponse:
    report = dashboard.spend(session, spans.length(DAYS, span), viewer.zone_name())
    days = report.days.items()
    charts = {
        "cost": chart_layout.by_day({day: one.spend.cost_usd or 0 for day, one in days}, dollars, 0.01),
        "tokens": chart_layout.by_day({day: one.spend.tokens for day, one in days}, lambda n: tokens(int(n)), 10),
        "done": chart_layout.by_day({day: one.done for day, one in days}, "{:,.0f}".format, 2),
    }
    tables = {
        "profile": sorted(report.profiles.items(), key=_costliest_first),
        "tenant": sorted(report.tenants.items(), key=_costliest_first),
    }
    return page(
        request, session, "spend.html", total=report.total, charts=charts, tables=tables, spans=_SECONDS, span=span
    )


def _costliest_first(row: tuple[str, Output]) -> tuple[float, int, int, str]:
    name, output = row
    return -(output.spend.cost_usd or 0), -output.spend.tokens, -output.done, name
