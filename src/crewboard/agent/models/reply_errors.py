"""Finding the errors that providers send with HTTP 200: in a reply, in a stream's event, or as a reply's ending."""

from pydantic_ai.exceptions import ModelHTTPError

from crewboard.domain.records import Json

# With these statuses a relay stops waiting for a model that has the request, and bills it.
# OpenRouter, LiteLLM and Azure use 408 so. 522 and 599 are left out, as they mean that no connection was made.
TIMEOUTS = (408, 504, 524, 598)
_BAD_ENDINGS = (
    "error",
    "abort",
    "insufficient_system_resource",
    "network_error",
    "sensitive",
    "model_context_window_exceeded",
)


def find(reply: Json) -> Json | None:
    """Return the error in a reply or an event, with its `code` and `message`, or None if there is none."""
    choice = (reply.get("choices") or [{}])[0]
    error = reply.get("error") or choice.get("error")
    if isinstance(error, dict):
        return {**error, "code": error.get("code") or error.get("type"), "message": error.get("message")}
    if error:
        return {"code": reply.get("code"), "message": str(error)}
    if "error" in (reply.get("type"), reply.get("object")):
        return {"code": reply.get("code"), "message": reply.get("message")}
    status = reply.get("base_resp") or {}  # MiniMax's, which is 0 on success
    if status.get("status_code"):
        return {"code": status["status_code"], "message": status.get("status_msg")}
    ending = choice.get("finish_reason")
    if ending in _BAD_ENDINGS:
        return {"code": ending, "message": f'the reply ended with "{ending}"'}
    return None


def is_timeout(error: Json) -> bool:
    """Return whether the error says that the model took too long."""
    return str(error["code"]) in map(str, TIMEOUTS)


def typed(error: Json, model: str) -> ModelHTTPError:
    """Return the error as a refusal. Its status is its code, where that is an HTTP status, and otherwise 200."""
    code = str(error["code"])
    is_status = code.isdecimal() and 400 <= int(code) < 600
    return ModelHTTPError(int(code) if is_status else 200, model, error)
