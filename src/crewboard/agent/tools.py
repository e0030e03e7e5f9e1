"""A tool is a typed function with a docstring, whose first argument is the job."""

import inspect
import json
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition
from pydantic_core import from_json

from crewboard.agent.board_tools import lean, wrong_arguments
from crewboard.agent.job import Job
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Json

Function = Callable[..., str | Awaitable[str]]


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    function: Function
    validate: Callable[[Json], Json]
    ends_run: bool = False

    @property
    def parameters(self) -> Collection[str]:
        return list(self.definition.parameters_json_schema["properties"])

    def arguments(self, call: ToolCallPart) -> Json:
        try:
            given = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError) as error:
            raise Invalid(f"The arguments are not a JSON object ({error}). Call {call.tool_name} again.") from None
        try:
            return self.validate(dict(self._as_meant(given)))
        except ValidationError as error:
            raise wrong_arguments(call.tool_name, self.parameters, error.errors()) from None

    def _as_meant(self, given: Json) -> Iterator[tuple[str, Any]]:
        """Many models write null for an argument that they leave out, and a list or an object as JSON text."""
        for name, value in given.items():
            schema = self.definition.parameters_json_schema["properties"].get(name)
            if isinstance(value, str) and isinstance(schema, dict) and schema.get("type") in ("array", "object"):
                with suppress(ValueError):
                    value = from_json(value.encode())
            if value is not None or '"null"' in json.dumps(schema):
                yield name, value

    async def run(self, job: Job, arguments: Json) -> str:
        result = self.function(job, **arguments)
        return await result if inspect.isawaitable(result) else result


def tool(function: Function) -> Tool:
    return adapted(function.__name__, function, like=function, shown=list(inspect.signature(function).parameters)[1:])


def adapted(
    name: str, function: Function, *, like: Callable[..., Any], shown: Collection[str], ends_run: bool = False
) -> Tool:
    """A tool that runs `function`, and has the docstring and the `shown` parameters of `like`."""

    def face() -> None: ...

    kept = [one for one in inspect.signature(like).parameters.values() if one.name in shown]
    face.__doc__, face.__annotations__ = like.__doc__, {one.name: one.annotation for one in kept}
    vars(face)["__signature__"] = inspect.Signature(kept)
    derived = pydantic_ai.Tool(face, name=name, takes_ctx=False, docstring_format="google").function_schema
    properties = {key: lean(value) for key, value in derived.json_schema["properties"].items()}
    schema = {**derived.json_schema, "properties": properties}
    definition = ToolDefinition(name=name, description=derived.description, parameters_json_schema=schema, strict=False)
    return Tool(definition, function, derived.validator.validate_python, ends_run)
