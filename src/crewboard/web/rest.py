"""A route for each verb. One that only reads takes GET and a query; any other takes POST and a JSON object."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from crewboard.calls import remote
from crewboard.calls.parameters import REQUIRED, Parameter
from crewboard.calls.verb import Verb
from crewboard.domain.serialization import plain
from crewboard.services import health as board_health
from crewboard.web.sessions import Opened

router = APIRouter(prefix="/api")
_BOARD = Parameter("board", str | None, None, "The board. Otherwise the dashboard's own.", "--board")


class Problem(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    error: Problem


def _reply(verb: Verb, request: Request, session: Opened, given: BaseModel | None) -> JSONResponse:
    arguments = {name: getattr(given, name) for name in given.model_fields_set - {"board"}} if given else {}
    result, headers = remote.call(verb, session, arguments), {}
    if further := remote.next_page(verb, arguments, result):
        headers["Link"] = f'<{request.url.path}?{request.url.include_query_params(**further).query}>; rel="next"'
    return JSONResponse(plain(result), headers=headers)


def _add(verb: Verb) -> None:
    shape: Any = remote.model(verb, _BOARD) if verb.reads else remote.model(verb)
    default: Any = REQUIRED if any(one.required for one in verb.parameters) else None

    def read(request: Request, session: Opened, given: Annotated[shape, Query()]) -> JSONResponse:
        return _reply(verb, request, session, given)

    def write(
        request: Request,
        session: Opened,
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
    _add(_verb)


@router.get("/health")
def health(session: Opened) -> board_health.Health:
    """Say whether anything is there to start this board's cards."""
    return board_health.health(session)


@router.post("/nudge")
def nudge(session: Opened) -> board_health.Health:
    """Have the dispatcher look at the board now."""
    session.catalog.ring(session.board)
    return board_health.health(session)
