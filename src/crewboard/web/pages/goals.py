"""The list of goals, a goal's page, and the names that the goal box offers."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from crewboard.services import goal_details
from crewboard.verbs import goal_pages
from crewboard.web import markdown
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)


@router.get("/goals")
def goals(request: Request, session: RequestSession, skip: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> HTMLResponse:
    found = goal_pages.goals(session, skip)
    return page(request, session, "goals.html", goals=found, skip=skip, size=goal_details.PAGE)


@router.get("/goals/{task_id}")
def goal(request: Request, session: RequestSession, task_id: str) -> HTMLResponse:
    def prose(text: str, version: goal_details.Version | None = None) -> Markup:
        files = [*version.attachments, *version.files] if version else []
        return markdown.render(text, markdown.Files(session.board, tuple((one.name, one.id) for one in files)))

    details = goal_pages.goal(session, task_id)
    most = goal_details.MOST_STEPS
    return page(request, session, "goal.html", markdown=prose, most=most, **vars(details))


@router.get("/goal-box")
def goal_box_names(session: RequestSession) -> HTMLResponse:
    return fragment("goals/names.html", names=goal_pages.names(session))
