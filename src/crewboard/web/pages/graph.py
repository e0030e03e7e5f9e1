"""The page that draws which tasks need which."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs import dashboard
from crewboard.web import graph_layout
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/graph")
def graph(request: Request, session: RequestSession, task: str | None = None) -> HTMLResponse:
    excerpt = dashboard.graph(session, task)
    size = (graph_layout.WIDTH, graph_layout.HEIGHT)
    return page(request, session, "graph.html", excerpt=excerpt, drawings=graph_layout.draw(excerpt), size=size)
