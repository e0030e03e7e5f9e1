"""Correcting what servers get wrong in a chat completion, so that the SDK can read it."""

import json
import re

from crewboard.domain.records import Json

_OPEN = "<think>"
_CLOSE = "</think>"
_CLOSING = re.compile(r"(?<!`)</think>")  # after a backtick, the text is about the tag
_LEFT_OPEN = re.compile(r"^[ \t]*<think>", re.MULTILINE)
_ENDINGS = ("stop", "length", "tool_calls", "content_filter")
_OTHER_ENDINGS = {"model_length": "length", "max_tokens": "length"}


def correct(reply: Json) -> None:
    usage = reply.get("usage")
    if usage is not None:
        for name in ("prompt_tokens", "completion_tokens", "total_tokens"):
            usage[name] = usage.get(name) or 0
    for choice in reply["choices"]:
        ending = choice.get("finish_reason")
        if ending and ending not in _ENDINGS:
            choice["finish_reason"] = _OTHER_ENDINGS.get(ending, "stop")
        message = choice["message"]
        if isinstance(message.get("content"), str):
            message["content"] = _with_paired_tags(message["content"])
        for call in message.get("tool_calls") or ():
            _correct_call(call)


def json_object_in(text: str) -> str:
    """Return a text's JSON object. A model that is not held to a schema wraps it in a code fence or a sentence."""
    return text[text.find("{") : text.rfind("}") + 1]


def _correct_call(call: Json) -> None:
    function = call.get("function") or {}
    arguments = function.get("arguments") or {}
    call["id"] = str(call.get("id") or "")  # pydantic-ai makes one up for an empty id
    call["type"] = "function"
    call["function"] = {
        "name": str(function.get("name") or ""),
        "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
    }


def _with_paired_tags(text: str) -> str:
    """Return the text with its reasoning between both tags, which is how pydantic-ai tells it from the answer.

    The opening tag is missing where the server's template wrote it, and the closing one where the reply was cut.
    """
    closing = _CLOSING.search(text)
    if closing and _OPEN not in text[: closing.start()]:
        text = _OPEN + text
    if _LEFT_OPEN.search(text.rpartition(_CLOSE)[2]):
        text += _CLOSE
    return text
