"""Tools and toolsets. A tool is a typed function with a docstring, whose first argument is the job."""

import inspect
import json
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition
from pydantic_core import from_json

from crewboard.agent.job import Job
from crewboard.agent.models.router import ModelRouter
from crewboard.agent.tool_results import ToolResult
from crewboard.calls.tool_schemas import ToolSchema, lean, wrong_arguments
from crewboard.calls.verb import Verb
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Json

Returned = str | ToolResult
Function = Callable[..., Returned | Awaitable[Returned]]
IsMaterial = Callable[[Job, Json], bool]  # takes a call's arguments


def always(job: Job, arguments: Json) -> bool:
    return True


def never(job: Job, arguments: Json) -> bool:
    return False


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    function: Function
    validate: Callable[[Json], Json]
    ends_run: bool = False
    reads_only: bool = False  # it changes nothing, so it may run beside other such calls
    is_material: IsMaterial = never  # whether a call's result is what the card is worked from, and is never set aside

    @property
    def parameters(self) -> Collection[str]:
        return list(self.definition.parameters_json_schema["properties"])

    def arguments(self, call: ToolCallPart) -> Json:
        """Return the call's validated arguments."""
        try:
            given = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError) as error:
            raise Invalid(f"The arguments are not a JSON object ({error}). Call {call.tool_name} again.") from None
        try:
            return self.validate(dict(self._as_meant(given)))
        except ValidationError as error:
            raise wrong_arguments(call.tool_name, self.parameters, error.errors()) from None

    def _as_meant(self, given: Json) -> Iterator[tuple[str, Any]]:
        """Yield the arguments, corrected. Many models write null for one left out, and a list as JSON text."""
        for name, value in given.items():
            schema = self.definition.parameters_json_schema["properties"].get(name)
            if isinstance(value, str) and isinstance(schema, dict) and schema.get("type") in ("array", "object"):
                with suppress(ValueError):
                    value = from_json(value.encode())
            if value is not None or '"null"' in json.dumps(schema):
                yield name, value

    async def run(self, job: "CallingJob", arguments: Json) -> ToolResult:
        result = self.function(job, **arguments)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, str):
            return ToolResult(result)
        if not isinstance(result, ToolResult):
            raise Invalid(f"{self.definition.name} ran, but returned {type(result).__name__}, not str or ToolResult.")
        return result


@dataclass(frozen=True, kw_only=True)
class CallingJob(Job):
    """The job as a tool gets it, with the facts of the call in hand."""

    call_id: str  # the same whenever this call is replayed
    router: ModelRouter
    tools: Mapping[str, Tool]  # all that the caller has


class Toolset:
    """Tools that a profile turns on by one name. Subclass it to add instructions, or tools that vary by run."""

    def __init__(self, *tools: Tool) -> None:
        if not all(isinstance(one, Tool) for one in tools):
            raise TypeError("Give each function as tool(function).")
        self.tools = tools

    def briefing(self, job: Job) -> str:
        """Return what to add to the model's instructions."""
        return ""

    def withheld(self, job: Job) -> Collection[str]:
        """Return the names of those of `tools` that this run could not use, and so is not offered."""
        return ()

    async def connect(self, job: Job) -> list[Tool]:
        """Return the tools that this run gets besides `tools`."""
        return []


def tool(function: Function, *, reads_only: bool = False, is_material: IsMaterial = never) -> Tool:
    """Return the tool whose name, description and arguments are those of this function."""
    derived = pydantic_ai.Tool(_without_job(function), takes_ctx=False, docstring_format="google").function_schema
    properties = {key: lean(value) for key, value in derived.json_schema["properties"].items()}
    schema = {**derived.json_schema, "properties": properties}
    definition = _definition(function.__name__, derived.description, schema)
    return Tool(definition, function, derived.validator.validate_python, reads_only=reads_only, is_material=is_material)


def verb_tool(name: str, function: Function, verb: Verb, schema: ToolSchema) -> Tool:
    """Return a tool that runs `function`, and is described as the verb is."""
    definition = _definition(name, verb.description, schema.as_json())
    return Tool(definition, function, schema.validate, verb.ends_run, is_material=always)


def _definition(name: str, description: str | None, schema: Json) -> ToolDefinition:
    return ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)


def _without_job(function: Function) -> Callable[..., None]:
    """Return a stand-in with the function's docstring and all its parameters but the first."""

    def stand_in() -> None: ...

    kept = list(inspect.signature(function).parameters.values())[1:]
    stand_in.__doc__ = function.__doc__
    stand_in.__annotations__ = {one.name: one.annotation for one in kept}
    vars(stand_in)["__signature__"] = inspect.Signature(kept)
    return stand_in
