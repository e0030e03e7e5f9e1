"""Every change that is made to a model library's objects, to save repeated work."""

import platform
from dataclasses import replace
from typing import Any

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

# By schema dialect and tool name: the definition as it was given, and as it is sent.
_TRANSLATED: dict[tuple[type | None, str], tuple[ToolDefinition, ToolDefinition]] = {}


def send_as_it_is(endpoint: Any, *fields: str) -> None:
    """Make OpenAI's SDK send these fields without walking them against its type hints. They are plain JSON already.

    That walk is most of a long run's cost per step. It does not enter `extra_body`, which is merged over the rest.
    """
    create = endpoint.create

    async def direct(**arguments: Any) -> Any:
        plain = {name: arguments[name] for name in fields if isinstance(arguments.get(name), list)}
        extra = {**plain, **(arguments.get("extra_body") or {})}
        return await create(**{**arguments, **{name: [] for name in plain}, "extra_body": extra})

    endpoint.create = direct


def tell_platform(sdk: Any) -> None:
    """Tell OpenAI's SDK the system's name, which each client would otherwise start a thread to look up."""
    sdk._platform = platform.system()


def translate_tools_once(model: Model) -> None:
    """Make a model reuse each tool's schema in its provider's dialect, which it would derive for every request.

    Workers inherit what the fork server's warm-up translated.
    """
    if type(model).customize_request_parameters is not Model.customize_request_parameters:
        return  # its own way may depend on more than the dialect
    customize = model.customize_request_parameters

    def translated(tool: ToolDefinition) -> ToolDefinition:
        key = (model.profile.get("json_schema_transformer"), tool.name)
        if key not in _TRANSLATED or _TRANSLATED[key][0] != tool:
            alone = customize(ModelRequestParameters(function_tools=[tool]))
            _TRANSLATED[key] = (tool, alone.function_tools[0])
        return _TRANSLATED[key][1]

    def reusing(model_request_parameters: ModelRequestParameters) -> ModelRequestParameters:
        tools = [translated(tool) for tool in model_request_parameters.function_tools]
        rest = customize(replace(model_request_parameters, function_tools=[]))
        return replace(rest, function_tools=tools)

    model.customize_request_parameters = reusing  # type: ignore[method-assign]
