"""Leaving out the thinking that Claude would refuse.

Its later models bind each thinking block to the instructions, tools and messages that came before it. So a reply is
stamped with a digest of those, and its thinking is sent back only while the digest is the same.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256

from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.profiles.anthropic import anthropic_model_profile

from crewboard.agent import tool_results

_STAMP = "thinking_bound_to"
_SENT_FIELDS = ("part_kind", "tool_name", "tool_call_id", "args", "outcome", "signature")


class Prefix:
    """The messages of one request, without any thinking that was done after something else."""

    def __init__(self, model: str, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> None:
        self._heading = [
            model,
            getattr(messages[-1], "instructions", None),
            [(tool.name, tool.description, tool.parameters_json_schema) for tool in parameters.function_tools],
            parameters.output_mode,
        ]
        self.messages = list(messages)
        if any(map(_is_bound, messages)):
            self._drop_stale()

    def stamped(self, response: ModelResponse) -> ModelResponse:
        """Return the reply to these messages, with a record of what its thinking is bound to."""
        if not _is_bound(response):
            return response
        digest = _digest_of(self._heading)
        for message in [*self.messages, response]:
            digest = _extended(digest, message)
        return replace(response, provider_details={**(response.provider_details or {}), _STAMP: digest})

    def _drop_stale(self) -> None:
        digest = _digest_of(self._heading)
        for position, message in enumerate(self.messages):
            following = _extended(digest, message)
            if isinstance(message, ModelResponse) and _is_stale(message, following):
                parts = [part for part in message.parts if not isinstance(part, ThinkingPart)]
                self.messages[position] = replace(message, parts=parts)
                following = _extended(digest, self.messages[position])
            digest = following


def _is_stale(response: ModelResponse, digest: str) -> bool:
    return _is_bound(response) and (response.provider_details or {}).get(_STAMP) != digest


def _is_bound(message: ModelMessage) -> bool:
    if not isinstance(message, ModelResponse) or not _binds(message.model_name or ""):
        return False
    return any(isinstance(part, ThinkingPart) for part in message.parts)


@cache
def _binds(model_name: str) -> bool:
    own_name = model_name.rpartition("/")[2].replace(".", "-")  # OpenRouter's is anthropic/claude-opus-5.5
    if not own_name.startswith("claude"):
        return False
    profile = anthropic_model_profile(own_name) or {}
    return bool(profile.get("anthropic_binds_thinking_blocks"))


def _extended(digest: str, message: ModelMessage) -> str:
    """Return the digest with one more message in it. Saving and loading a message does not change the result."""
    return _digest_of([digest, *map(_as_sent, message.parts)])


def _as_sent(part: object) -> list[object]:
    content = getattr(part, "content", None)
    if images := tool_results.images_of(part):
        texts = [item for item in content or () if isinstance(item, str)]
        content = [*texts, *(sha256(image.data).hexdigest() for image in images)]
    return [content, *(getattr(part, field, None) for field in _SENT_FIELDS)]


def _digest_of(value: object) -> str:
    return sha256(json.dumps(value, default=str).encode()).hexdigest()
