"""The page that draws which tasks need which."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.verbs import dashboard, role_troubles
from crewboard.web import graph_layout
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page

router = APIRouter(include_in_schema=False)


@router.get("/graph")
def graph(request: Request, session: RequestSession, task: str | None = None) -> HTMLResponse:
    excerpt = dashboard.graph(session, task)
    size = (graph_layout.WIDTH, graph_layout.HEIGHT)
    working = {card.assignee for card in excerpt.tasks if not card.ending}
    troubles = {name: one for name, one in role_troubles.troubles(session).items() if name in working}
    drawings = graph_layout.draw(excerpt)
    return page(request, session, "graph.html", excerpt=excerpt, drawings=drawings, size=size, troubles=troubles)
