"""The views beside the board: the graph, the timeline, spend, profiles, schedules and hosts."""

from collections import defaultdict

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain import cron
from crewboard.domain.errors import Invalid
from crewboard.domain.spend import dollars
from crewboard.rendering.schedules import outcome, upcoming
from crewboard.services import charts
from crewboard.services.charts import Output
from crewboard.verbs import profiles as profile_verbs
from crewboard.verbs import schedules as schedule_verbs
from crewboard.verbs.hosts import list_hosts
from crewboard.web import chart_layout, graph_layout, timeline_layout
from crewboard.web.sessions import Opened
from crewboard.web.templating import page, tokens

router = APIRouter(include_in_schema=False)

_SPANS = {"latest": 0, "15m": 900, "1h": 3600, "24h": 86400, "7d": 604800}
_PERIODS = {"7d": 7, "30d": 30, "90d": 90}


def _chosen(choices: dict[str, int], span: str) -> int:
    if span not in choices:
        raise Invalid(f'"{span[:40]}" is not a span of this view. There are: {", ".join(choices)}.')
    return choices[span]


@router.get("/graph")
def graph(request: Request, session: Opened, task: str | None = None) -> HTMLResponse:
    excerpt = charts.excerpt(session, task)
    size = (graph_layout.WIDTH, graph_layout.HEIGHT)
    return page(request, session, "graph.html", excerpt=excerpt, drawings=graph_layout.draw(excerpt), size=size)


@router.get("/timeline")
def timeline(request: Request, session: Opened, span: str = "latest") -> HTMLResponse:
    activity = charts.activity(session, _chosen(_SPANS, span))
    lanes, ticks = timeline_layout.lanes(activity), timeline_layout.ticks(activity)
    return page(request, session, "timeline.html", activity=activity, lanes=lanes, ticks=ticks, spans=_SPANS, span=span)


@router.get("/spend")
def spend(request: Request, session: Opened, span: str = "30d") -> HTMLResponse:
    report = charts.report(session, _chosen(_PERIODS, span))
    days = report.days.items()
    drawn = {
        "Cost": chart_layout.by_day({day: one.spend.cost_usd or 0 for day, one in days}, dollars, 0.01),
        "Tokens": chart_layout.by_day({day: one.spend.tokens for day, one in days}, lambda n: tokens(int(n)), 10),
        "Cards done": chart_layout.by_day({day: one.done for day, one in days}, "{:,.0f}".format, 2),
    }
    tables = {"Profile": _ranked(report.profiles), "Tenant": _ranked(report.tenants)}
    return page(
        request, session, "spend.html", total=report.total, charts=drawn, tables=tables, spans=_PERIODS, span=span
    )


def _ranked(outputs: dict[str, Output]) -> list[tuple[str, Output]]:
    return sorted(outputs.items(), key=lambda o: (-(o[1].spend.cost_usd or 0), -o[1].spend.tokens, -o[1].done, o[0]))


@router.get("/profiles")
def profiles(request: Request, session: Opened) -> HTMLResponse:
    found = sorted(profile_verbs.list_profiles(session), key=lambda role: not role.on_disk)
    outputs = defaultdict(Output, charts.report(session, 30).profiles)
    return page(request, session, "profiles.html", roles=found, outputs=outputs)


@router.get("/schedules")
def schedules(request: Request, session: Opened) -> HTMLResponse:
    words = {"shown": cron.shown, "outcome": outcome, "upcoming": upcoming}
    return page(request, session, "schedules.html", schedules=schedule_verbs.list_schedules(session), **words)


@router.get("/hosts")
def hosts(request: Request, session: Opened) -> HTMLResponse:
    return page(request, session, "hosts.html", hosts=list_hosts(session))
