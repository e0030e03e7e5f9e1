"""What servers that call themselves OpenAI-compatible get wrong, and the library's validation would refuse."""

import json
from typing import Any

from pydantic_ai.exceptions import ModelHTTPError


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
