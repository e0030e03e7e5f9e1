"""Errors over HTTP, with the codes that the command line gives them."""

from collections.abc import Mapping

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response

from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import cleaned
from crewboard.web.templating import fragment
from crewboard.web.words import said

STATUSES = {
    "usage": 400,
    "invalid": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "timed_out": 408,
    "conflict": 409,
    "run_over": 409,
    "too_large": 413,
    "storage": 503,
}


class Unauthorized(CrewboardError):
    code = "unauthorized"


def response(
    request: HTTPConnection, error: CrewboardError, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """Return the error as JSON, or as a page if a browser has asked for one."""
    status = status or STATUSES.get(error.code, 400)
    message = cleaned(said(error), mask=str)
    if wants_page(request):
        page = fragment("shell/error.html", status=status, message=message)
        page.status_code = status
        return page
    return JSONResponse({"error": {"code": error.code, "message": message}}, status, headers)


def wants_page(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")
