"""Asking for the prompt to be cached, from providers that do so only on request and that pydantic-ai does not ask."""

from typing import Any

from crewboard.domain.records import Json


def ask_for_cache(completions: Any) -> None:
    """Mark the end of the instructions, and of the conversation, in every chat completion."""
    create = completions.create

    async def marked(**arguments: Any) -> Any:
        messages = list(arguments["messages"])
        for position in {0, len(messages) - 1}:
            messages[position] = _marked(messages[position])
        return await create(**{**arguments, "messages": messages})

    completions.create = marked


def _marked(message: Json) -> Json:
    content = message.get("content")
    if not content:
        return message
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {**message, "content": [*blocks, {**last, "cache_control": {"type": "ephemeral"}}]}
