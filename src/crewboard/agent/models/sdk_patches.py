"""Every change that is made to a model library's objects: to save repeated work, or to accept a faulty reply."""

import json
from dataclasses import replace
from typing import Any

from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

_ADAPTED: dict[object, tuple[ToolDefinition, ToolDefinition]] = {}  # the original is kept, so that its id stays its own


def adapt_tools_once(model: Model) -> None:
    """Tools' schemas are rewritten for each provider. Workers inherit those that the warm-up has rewritten."""
    adapt, style = model.customize_request_parameters, (type(model), model.profile.get("json_schema_transformer"))

    def adapted(tool: ToolDefinition) -> ToolDefinition:
        if (key := (style, id(tool))) not in _ADAPTED:
            _ADAPTED[key] = tool, adapt(ModelRequestParameters(function_tools=[tool])).function_tools[0]
        return _ADAPTED[key][1]

    def customize(parameters: ModelRequestParameters) -> ModelRequestParameters:
        rest = adapt(replace(parameters, function_tools=[]))
        return replace(rest, function_tools=[*map(adapted, parameters.function_tools)])

    vars(model)["customize_request_parameters"] = customize


def send_as_it_is(endpoint: Any, *fields: str) -> None:
    """OpenAI's SDK walks every message against its type hints, though they are plain JSON already.

    That walk is most of a long run's cost per step. It does not enter `extra_body`, which is merged over the rest.
    """
    create = endpoint.create

    async def direct(**arguments: Any) -> Any:
        plain = {name: arguments[name] for name in fields if isinstance(arguments.get(name), list)}
        extra = {**plain, **(arguments.get("extra_body") or {})}
        return await create(**{**arguments, **{name: [] for name in plain}, "extra_body": extra})

    endpoint.create = direct


def mend_replies(completions: Any) -> None:
    create = completions.create

    async def mended(**arguments: Any) -> Any:
        reply = await create(**arguments)
        if isinstance(error := getattr(reply, "error", None), dict) and not reply.choices:  # sent with HTTP 200
            code = str(error.get("code"))
            raise ModelHTTPError(int(code) if code.isdecimal() else 200, arguments["model"], error)
        if usage := getattr(reply, "usage", None):
            usage.prompt_tokens, usage.completion_tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
            usage.total_tokens = usage.total_tokens or 0
        for choice in getattr(reply, "choices", None) or ():
            for call in choice.message.tool_calls or ():
                call.id = call.id or ""  # the library makes one up for an empty id
                if not isinstance(call.function.arguments, str):
                    call.function.arguments = json.dumps(call.function.arguments or {})
        return reply

    completions.create = mended
