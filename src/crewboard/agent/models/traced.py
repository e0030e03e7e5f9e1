"""A model request as a span, in OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from crewboard.access.session import Session
from crewboard.agent import tool_results
from crewboard.agent.models.errors import ProviderError
from crewboard.board.spans import Operation
from crewboard.domain.records import Json
from crewboard.domain.spend import Spend
from crewboard.profiles.models import ModelChoice
from crewboard.runs.tracing import Step

# The providers that the conventions know by another name.
_PROVIDERS = {"azure": "azure.ai.openai", "gemini": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}


async def request(
    session: Session,
    model: ModelChoice,
    messages: Sequence[ModelMessage],
    reply: Awaitable[ModelResponse],
    price: Callable[[ModelResponse], Spend],
) -> ModelResponse:
    """Await the reply inside a span."""
    provider = _PROVIDERS.get(model.provider, model.provider)
    step = Step(
        session, Operation.CHAT, model.name, {"gen_ai.provider.name": provider, "gen_ai.request.model": model.name}
    )
    as_json = partial(json.dumps, ensure_ascii=False)
    with step.running():
        step.content["gen_ai.input.messages"] = as_json([{"role": "user", "parts": _parts(step, messages[-1])}])
        try:
            response = await reply
        except ProviderError as error:
            step.error = error.fault.name.lower()
            raise
        used = price(response)
        step.attributes = {
            "gen_ai.response.model": response.model_name,
            "gen_ai.response.id": response.provider_response_id,
            "gen_ai.response.finish_reasons": [response.finish_reason] if response.finish_reason else None,
            "gen_ai.usage.input_tokens": used.input_tokens,
            "gen_ai.usage.output_tokens": used.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": used.cached_tokens,
            "crewboard.cost_usd": used.cost_usd,
        }
        said = {"role": "assistant", "parts": _parts(step, response), "finish_reason": response.finish_reason or "stop"}
        step.content["gen_ai.output.messages"] = as_json([said])
        return response


def _parts(step: Step, message: ModelMessage) -> list[Json]:
    found: list[Json] = []
    for part in message.parts:
        match part:
            case TextPart(content=text) | UserPromptPart(content=str(text)):
                found.append({"type": "text", "content": step.text(text)})
            case ToolCallPart(tool_name=name, tool_call_id=call_id):
                arguments = step.text(part.args_as_json_str())
                found.append({"type": "tool_call", "id": call_id, "name": step.text(name), "arguments": arguments})
            case ToolReturnPart(tool_call_id=call_id):
                result = step.text(tool_results.text_of(part))
                found.append({"type": "tool_call_response", "id": call_id, "response": result})
    return found
