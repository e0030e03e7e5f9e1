"""The web application, put together."""

import pkgutil
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from crewboard.access.session import Session
from crewboard.calls.parser import Usage
from crewboard.domain.errors import CrewboardError, NotFound, StorageError
from crewboard.domain.text import one_line, phrase
from crewboard.services import health
from crewboard.settings.current import SettingsReader
from crewboard.web import errors, event_feed, files, metrics, pages, rest, uploads, viewer
from crewboard.web.auth import Guard
from crewboard.web.identity import Identities
from crewboard.web.once import Once


def create(session: Session, *, exposed: bool = False) -> FastAPI:
    """Return the application. `session` gives the home, and the board of requests that name none."""
    app = for_monitors(session, exposed=exposed)
    app.include_router(rest.router, dependencies=[Depends(HTTPBearer(auto_error=False))])  # the guard checks it
    for router in (event_feed.router, files.router, uploads.router, *_page_routers()):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return app


def for_monitors(session: Session, *, exposed: bool) -> FastAPI:
    """Return an application with the guard, `/metrics` and `/healthz`, and nothing else."""
    app = FastAPI(title="Crewboard", version=version("crewboard"), docs_url=None, redoc_url=None)
    app.state.session = session
    settings = SettingsReader(session.home, {}, keep_last_valid=True)
    settings.current()  # read once now, so that later mistakes have good settings to fall back on
    app.state.identities = Identities(session, settings)
    app.add_middleware(Once)
    app.add_middleware(Guard, identities=app.state.identities, settings=settings, exposed=exposed)
    app.add_middleware(viewer.Remembering)  # the last to be added is the first to be passed
    for kind in (CrewboardError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_response)
    app.include_router(metrics.router)

    @app.get("/healthz")
    def healthz() -> dict[str, bool]:
        """Answer 200 if the database can be read. It needs no token."""
        try:
            with session.on(session.board) as own:
                health.check_readable(own)
        except (CrewboardError, OSError):  # its words name paths and settings
            raise StorageError("The board cannot be read. `kanban doctor` on its host says why.") from None
        return {"ok": True}

    return app


def _page_routers() -> list[APIRouter]:
    """Return the `router` of each module in `pages/` that has one."""
    modules = (import_module(found.name) for found in pkgutil.walk_packages(pages.__path__, f"{pages.__name__}."))
    return [module.router for module in modules if hasattr(module, "router")]


def _error_response(request: Request, error: Exception) -> Response:
    status = None
    headers = None
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc'][1:])) or 'The body'}: {fault['msg']}" for fault in error.errors())
        error = Usage(one_line("; ".join(faults), 1000) + ". See /openapi.json.")
    elif isinstance(error, HTTPException):
        status = error.status_code
        headers = error.headers
        kind = NotFound if status == 404 else Usage
        is_lost = status == 404 and errors.wants_page(request)
        error = kind(phrase("There is no page at this address.") if is_lost else f"{error.detail}. See /openapi.json.")
    assert isinstance(error, CrewboardError)
    return errors.response(request, error, status, headers)
