"""The pages that list projects and add one."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from crewboard.domain.errors import Conflict, Invalid, NotFound
from crewboard.services import edit_tokens
from crewboard.verbs.project_views import project_proposal, project_views
from crewboard.web.request_session import RequestSession
from crewboard.web.templating import page
from crewboard.web.words import said

router = APIRouter(include_in_schema=False)


@router.get("/projects")
def projects(request: Request, session: RequestSession) -> HTMLResponse:
    return page(request, session, "manage/projects.html", views=project_views(session), state_of=edit_tokens.of)


@router.get("/projects/new")
def new_project(request: Request, session: RequestSession, folder: str = "") -> HTMLResponse:
    project = None
    mistake = ""
    try:
        if folder.strip():
            project = project_proposal(session, folder.strip())
    except (Conflict, Invalid, NotFound) as error:
        mistake = said(error)
    return page(request, session, "manage/new_project.html", folder=folder, project=project, mistake=mistake)
