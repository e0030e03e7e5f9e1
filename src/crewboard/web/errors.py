"""Errors over HTTP, with the codes that the command line gives them."""

from collections.abc import Mapping

from starlette.responses import JSONResponse

from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import cleaned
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
    error: CrewboardError, status: int | None = None, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    body = {"error": {"code": error.code, "message": cleaned(said(error), mask=str)}}
    return JSONResponse(body, status or STATUSES.get(error.code, 400), headers)
