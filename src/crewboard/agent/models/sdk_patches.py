"""Every change that is made to a model library's objects: to save repeated work, or to accept a faulty reply."""

import json
from typing import Any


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


def accept_faulty_replies(completions: Any) -> None:
    """Correct what compatible servers get wrong in a reply, before pydantic-ai reads it."""
    create = completions.create

    async def corrected(**arguments: Any) -> Any:
        reply = await create(**arguments)
        if usage := getattr(reply, "usage", None):
            usage.prompt_tokens = usage.prompt_tokens or 0
            usage.completion_tokens = usage.completion_tokens or 0
            usage.total_tokens = usage.total_tokens or 0
        for choice in getattr(reply, "choices", None) or ():
            for call in choice.message.tool_calls or ():
                call.id = call.id or ""  # the library makes one up for an empty id
                if not isinstance(call.function.arguments, str):
                    call.function.arguments = json.dumps(call.function.arguments or {})
        return reply

    completions.create = corrected
