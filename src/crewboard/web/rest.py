"""A route for each verb. One that only reads takes GET and a query; any other takes POST and a JSON object."""

import inspect
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from crewboard.calls import remote
from crewboard.calls.parameters import Parameter
from crewboard.calls.registry import VERBS
from crewboard.calls.tool_schemas import arguments_model
from crewboard.calls.verb import Verb
from crewboard.domain.serialization import plain
from crewboard.services.health import Health
from crewboard.verbs import dashboard
from crewboard.web import identity, once
from crewboard.web.request_session import RequestSession
from crewboard.web.words import said

router = APIRouter(prefix="/api")
_BOARD = Parameter("board", str | None, None, "The board. Otherwise the dashboard's own.", "--board")


class Problem(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    error: Problem


def _reply(verb: Verb, request: Request, session: RequestSession, given: BaseModel | None) -> JSONResponse:
    arguments = {name: getattr(given, name) for name in given.model_fields_set - {"board"}} if given else {}
    result = once.call(request, verb, session, arguments)
    if any(parameter.traits.is_wait for parameter in verb.parameters):
        identity.confirm(request)
    headers = {}
    if further := remote.next_page(verb, arguments, result):
        headers["Link"] = f'<{request.url.path}?{request.url.include_query_params(**further).query}>; rel="next"'
    body = plain(result)
    if remark := getattr(result, "remark", None):
        body["remark"] = said(remark)
    return JSONResponse(body, headers=headers)


def _add_route(router: APIRouter, verb: Verb) -> None:
    parameters = remote.parameters(verb)
    if verb.reads:
        parameters.append(_BOARD)
    shape: Any = arguments_model(verb, parameters)
    default: Any = inspect.Parameter.empty if any(one.required for one in verb.parameters) else None

    def read(request: Request, session: RequestSession, given: Annotated[shape, Query()]) -> JSONResponse:
        return _reply(verb, request, session, given)

    def write(
        request: Request,
        session: RequestSession,
        given: Annotated[shape, Body()] = default,
        board: Annotated[str | None, Query(description=_BOARD.help)] = None,
    ) -> JSONResponse:
        return _reply(verb, request, session, given)

    router.add_api_route(
        "/" + verb.name.replace(" ", "/"),
        read if verb.reads else write,
        methods=["GET" if verb.reads else "POST"],
        response_model=remote.result_type(verb),
        responses={"4XX": {"model": Refusal}, 503: {"model": Refusal}},
        operation_id=verb.name.replace(" ", "_").replace("-", "_"),
        summary=verb.summary,
        description=verb.description,
    )


for _verb in remote.offered().values():
    _add_route(router, _verb)


def unlisted(*names: str) -> APIRouter:
    """Return routes for verbs that only a page sends. They are no part of the documented API."""
    routes = APIRouter(prefix="/api", include_in_schema=False)
    for name in names:
        _add_route(routes, VERBS[name])
    return routes


@router.get("/health")
def health(session: RequestSession) -> Health:
    """Say whether anything is there to start this board's cards."""
    return dashboard.board_health(session)


@router.post("/nudge")
def nudge(session: RequestSession) -> Health:
    """Have the dispatcher look at the board now."""
    return dashboard.nudge(session)
