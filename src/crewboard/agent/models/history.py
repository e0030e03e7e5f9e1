"""Keeping a conversation acceptable to the strictest server, whatever a model has put into it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart

_GOOD_ID = re.compile(r"[\w-]{1,40}", re.ASCII)  # Anthropic's characters, and OpenAI's length
_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)
_NAME_CHARS = 64
_ID_CHARS = 9  # Mistral takes no other length
_NOTHING = "(no reply)"


def repair_reply(response: ModelResponse, earlier: Sequence[ModelMessage]) -> None:
    """Give each call of a new reply a valid name, and a valid id that no other call has."""
    replies = (message for message in earlier if isinstance(message, ModelResponse))
    _repair(response, {call.tool_call_id for reply in replies for call in reply.tool_calls})


def repair_saved(messages: Sequence[ModelMessage]) -> None:
    """Repair the replies of a saved transcript, and keep each result with its call.

    The saved rows stay as they are. Each load makes the same repairs, so results saved after one still match.
    """
    taken: set[str] = set()
    unanswered: list[tuple[str, ToolCallPart]] = []
    for message in messages:
        if isinstance(message, ModelResponse):
            unanswered = [(call.tool_call_id, call) for call in message.tool_calls]
            _repair(message, taken)
        for part in message.parts:
            if isinstance(part, ToolReturnPart):
                _match(part, unanswered)


def without_empty_replies(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """Return the messages to send. An empty reply is refused by some servers, and leaving it out by others."""
    return [_with_words(message) if isinstance(message, ModelResponse) else message for message in messages]


def _with_words(response: ModelResponse) -> ModelResponse:
    if any(isinstance(part, TextPart | ToolCallPart) for part in response.parts):
        return response
    return replace(response, parts=[*response.parts, TextPart(_NOTHING)])


def _repair(response: ModelResponse, taken: set[str]) -> None:
    response.parts = [part for part in response.parts if not isinstance(part, TextPart) or part.content.strip()]
    for position, call in enumerate(response.tool_calls):
        call.tool_name = valid_name(call.tool_name)
        if call.tool_call_id in taken or not _GOOD_ID.fullmatch(call.tool_call_id):
            seed = f"{response.timestamp.timestamp()} {position}"
            call.tool_call_id = sha256(seed.encode()).hexdigest()[:_ID_CHARS]
        taken.add(call.tool_call_id)


def valid_name(name: str) -> str:
    """Return the nearest tool name that every provider accepts."""
    return _NOT_IN_A_NAME.sub("_", name.strip())[:_NAME_CHARS] or "unnamed"


def _match(result: ToolReturnPart, unanswered: list[tuple[str, ToolCallPart]]) -> None:
    """Give a result the id of the first call that it can belong to. Each call is listed with the id that it had."""
    result.tool_name = valid_name(result.tool_name)
    for position, (old_id, call) in enumerate(unanswered):
        if call.tool_name == result.tool_name and result.tool_call_id in (old_id, call.tool_call_id):
            result.tool_call_id = call.tool_call_id
            del unanswered[position]
            return
