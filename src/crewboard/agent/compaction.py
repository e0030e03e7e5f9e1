"""Keeping a long conversation inside the model's window, by trading its older steps for the model's own notes."""

from dataclasses import replace

from pydantic_ai.messages import ModelRequest, ModelResponse, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import prompts
from crewboard.agent.conversation import Conversation
from crewboard.agent.models import token_estimates
from crewboard.agent.models.client import ProviderError
from crewboard.domain.text import clip, one_line
from crewboard.verbs import runs

_FULL = 0.75


def size(conversation: Conversation) -> int:
    return token_estimates.of_request(conversation.messages)


async def fit(conversation: Conversation, parameters: ModelRequestParameters, window: int) -> None:
    if size(conversation) < window * _FULL:
        return
    first, *rest = conversation.messages
    brief = runs.context(conversation.job.session) if conversation.kept else str(first.parts[0].content)  # type: ignore[union-attr]
    opening = [UserPromptPart(_cut(brief, window // 4))]
    if len(rest) > 2:
        opening.append(
            UserPromptPart(prompts.NOTES + "\n\n" + _cut(await _notes(conversation, parameters), window // 8))
        )
    else:
        opening += [part for part in first.parts[1:] if isinstance(part, UserPromptPart)]
    messages: list[ModelRequest | ModelResponse] = [ModelRequest(opening)]
    if rest:  # the last step stays, as the model has not seen its results yet
        reply, results = rest[-2:]
        assert isinstance(reply, ModelResponse) and isinstance(results, ModelRequest)
        room = window // 4 // len(results.parts)
        for part in results.parts:
            if type(part) is ToolReturnPart:
                part.content = _cut(str(part.content), room)
        messages += [replace(reply, usage=type(reply.usage)()), results]
    conversation.log("compacted", f"The conversation neared {window:,} tokens, and was shortened.")
    conversation.rewrite(messages)


async def _notes(conversation: Conversation, parameters: ModelRequestParameters) -> str:
    """The model's, or failing that the earlier notes and a list of its calls."""
    try:
        reply = await conversation.ask(parameters, conversation.asking(prompts.COMPACT, -2))
        if reply.text and not reply.tool_calls and reply.finish_reason != "length":  # beside a call, it is a remark
            return reply.text
    except ProviderError as error:
        conversation.log("no notes", str(error))
    first, *rest = conversation.messages[:-2]
    earlier = [
        str(part.content).removeprefix(prompts.NOTES) for part in first.parts[1:] if isinstance(part, UserPromptPart)
    ]
    calls = [call for message in rest if isinstance(message, ModelResponse) for call in message.tool_calls]
    return "\n".join([*earlier, *(f"- {call.tool_name} {one_line(call.args_as_json_str())}" for call in calls)])


def _cut(text: str, room: int) -> str:
    return clip(text, room * 3 * len(text) // max(len(text.encode()), 1))
