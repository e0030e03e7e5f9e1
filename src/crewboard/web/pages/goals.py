"""The list of goals, a goal's page, and the names that the goal box offers."""

import re
from threading import Semaphore
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from crewboard.documents.page_images import page_image
from crewboard.domain.errors import Invalid
from crewboard.services import goal_details
from crewboard.verbs import goal_pages, task_drawer
from crewboard.web import markdown
from crewboard.web.files import RowId
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import fragment, page

router = APIRouter(include_in_schema=False)

_DRAWING = Semaphore(2)  # each picture takes a process


@router.get("/goals")
def goals(request: Request, session: RequestSession, skip: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> HTMLResponse:
    found = goal_pages.goals(session, skip)
    return page(request, session, "goals.html", goals=found, skip=skip, size=goal_details.PAGE)


@router.get("/goals/{task_id}")
def goal(request: Request, session: RequestSession, task_id: str) -> HTMLResponse:
    def prose(text: str, version: goal_details.Version | None = None) -> Markup:
        files = [*version.attachments, *version.files] if version else []
        return markdown.render(text, markdown.Files(session.board, tuple((one.name, one.id) for one in files)))

    def with_titles(text: str) -> str:
        """Call the plan's steps by their titles, as the page shows no ids."""
        return re.sub(r"\w+", lambda word: titles.get(word[0], word[0]), text, flags=re.ASCII)

    details = goal_pages.goal(session, task_id)
    titles = {task.id: f"“{task.title}”" for task, *_ in details.plan}
    most = goal_details.MOST_STEPS
    return page(request, session, "goal.html", markdown=prose, with_titles=with_titles, most=most, **vars(details))


@router.get("/files/{file_id}/first-page")
def first_page(session: RequestSession, file_id: RowId) -> Response:
    """Show a PDF's first page as a picture, since a phone's browser shows no PDF inside a page."""
    path = task_drawer.file_path(session, file_id)
    if path.suffix.lower() != ".pdf":
        raise Invalid("Only a PDF has a first page to show.")
    with _DRAWING:
        picture = page_image(path, 1)
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(picture, media_type="image/png", headers=headers)


@router.get("/goal-box")
def goal_box_names(session: RequestSession) -> HTMLResponse:
    return fragment("goals/names.html", names=goal_pages.names(session))
