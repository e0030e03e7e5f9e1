"""Counting tokens without a tokenizer. The estimates are on the high side."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from crewboard.agent import tool_results

IMAGE_TOKENS = 1600  # providers scale a picture down to about this
BYTES_PER_TOKEN = 3  # holds for Chinese as well as English


def of_message(message: ModelMessage) -> int:
    return sum(map(of_part, message.parts))


def of_part(part: object) -> int:
    if isinstance(part, ToolReturnPart):
        text = tool_results.text_of(part)
    else:
        text = str(getattr(part, "content", None) or getattr(part, "args", ""))
    return _of_text(text) + 10 + IMAGE_TOKENS * len(tool_results.images_of(part))


def of_request(messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = ()) -> int:
    """Return the provider's count at the last reply, plus an estimate of what has come since."""
    total = 0
    for message in reversed(messages):
        if isinstance(message, ModelResponse) and message.usage.input_tokens:
            return total + message.usage.total_tokens
        total += of_message(message)
    instructions = getattr(messages[-1], "instructions", "")
    schemas = [(tool.description, tool.parameters_json_schema) for tool in tools]
    return total + _of_text(f"{instructions}{schemas}")


def _of_text(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN
