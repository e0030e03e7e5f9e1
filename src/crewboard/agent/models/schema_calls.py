"""Tool calls through a JSON schema, for a server that drops or refuses the `tools` field.

Only the request and its reply are translated. The conversation keeps ordinary calls and results.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles import InlineDefsJsonSchemaTransformer
from pydantic_ai.tools import ToolDefinition

from crewboard.agent import evidence, prompts, tool_results
from crewboard.agent.models import history
from crewboard.agent.models.client import ModelClient
from crewboard.agent.models.loose_replies import json_object_in
from crewboard.domain.records import Json

# The schema leaves no room for plain text, which a chat's reply, a sub-agent's answer and compaction's notes all are.
_SAY = ToolDefinition(
    name="say",
    description="Reply in plain text, when you are asked to call no tool or no other tool can end your work.",
    parameters_json_schema={
        "type": "object",
        "properties": {"text": {"type": "string"}},
        "required": ["text"],
        "additionalProperties": False,
    },
)


class _Call(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}


async def request_by_schema(
    connection: ModelClient, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
) -> ModelResponse:
    """Make one request as `connection.request` does, with no `tools` field and no message in a tool's role."""
    plain = [_plain(message) for message in messages]
    if not parameters.function_tools:
        return await connection.request(plain, parameters)
    # A small model leans to the first tools that it is shown, and would hand every card on instead of doing it.
    tools = sorted(parameters.function_tools, key=lambda tool: tool.name.startswith("kanban_"))
    tools.append(_SAY)
    manual = "\n".join([prompts.SCHEMA_CALLS, *map(_described, tools)])
    plain = [_instructed(message, manual) for message in plain]
    one_call = OutputObjectDefinition({"anyOf": [_call_schema(tool) for tool in tools]}, name="call", strict=False)
    response = await connection.request(plain, ModelRequestParameters(output_mode="native", output_object=one_call))
    if part := _meant(response.text or ""):
        response.parts = [part]
    evidence.mark(response, str(connection.choice), messages)
    return response


def _described(tool: ToolDefinition) -> str:
    schema = tool.parameters_json_schema
    arguments = []
    for name, details in schema.get("properties", {}).items():
        label = name if name in schema.get("required", ()) else f"{name}?"
        if isinstance(details, dict) and details.get("description"):
            label += f": {details['description']}"
        arguments.append(label)
    return f"- {tool.name}({'; '.join(arguments)}) {' '.join((tool.description or '').split())}"


def _call_schema(tool: ToolDefinition) -> Json:
    arguments = InlineDefsJsonSchemaTransformer(tool.parameters_json_schema).walk()
    if "$defs" in arguments:  # it is recursive, and its references would not resolve inside another schema
        arguments = {"type": "object"}
    return {
        "type": "object",
        "properties": {"tool": {"const": tool.name}, "arguments": arguments},
        "required": ["tool", "arguments"],
        "additionalProperties": False,
    }


def _instructed(message: ModelMessage, manual: str) -> ModelMessage:
    if isinstance(message, ModelResponse):
        return message
    return replace(message, instructions=f"{message.instructions or ''}\n\n{manual}".strip())


def _plain(message: ModelMessage) -> ModelMessage:
    """Turn a message into one with no calls or results. Many templates insist that user and assistant take turns."""
    if isinstance(message, ModelRequest):
        text = "\n\n".join(map(_told, message.parts))
        images = [image for part in message.parts for image in tool_results.images_of(part)]
        return replace(message, parts=[UserPromptPart([text, *images] if images else text)])
    calls = [{"tool": call.tool_name, "arguments": call.args_as_dict()} for call in message.tool_calls]
    lines = [message.text, *(json.dumps(call, ensure_ascii=False) for call in calls)]
    return replace(message, parts=[TextPart("\n".join(filter(None, lines)))])


def _told(part: ModelRequestPart) -> str:
    if not isinstance(part, ToolReturnPart):
        return str(getattr(part, "content", ""))
    heading = "Result of" if part.outcome == "success" else "Error from"
    return f"{heading} {part.tool_name}:\n{tool_results.text_of(part)}"


def _meant(text: str) -> TextPart | ToolCallPart | None:
    """Read a reply as a call or as plain text. None if it did not keep to the schema."""
    try:
        call = _Call.model_validate_json(json_object_in(text))
    except ValidationError:
        return None
    if call.tool == _SAY.name:
        return TextPart(str(call.arguments.get("text") or ""))
    return ToolCallPart(history.valid_name(call.tool), call.arguments)
