"""Keeping a long conversation inside the model's window, by trading its older steps for the model's own notes."""

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import old_results, plans, prompts, tool_results
from crewboard.agent.conversation import Conversation
from crewboard.agent.models import token_estimates
from crewboard.agent.models.errors import ProviderError
from crewboard.domain.text import clip, count, one_line
from crewboard.verbs import runs

_FULL = 0.75


def size(conversation: Conversation) -> int:
    return token_estimates.of_request(conversation.messages)


async def fit(conversation: Conversation, parameters: ModelRequestParameters, window: int) -> None:
    """Shorten the conversation if it is close to filling the window."""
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
        opening += _added_to(first)
    last_step: list[ModelMessage] = []
    if rest:  # the last step stays, as the model has not seen its results yet
        reply, results = rest[-2:]
        assert isinstance(reply, ModelResponse) and isinstance(results, ModelRequest)
        room = window // 4 // len(results.parts)
        for part in results.parts:
            if type(part) is ToolReturnPart:
                _shorten(part, room)
        old_results.carry_over(rest, str(opening[-1].content), reply)
        last_step = [old_results.uncounted(reply), results]
    if plan := plans.reminder(conversation.messages):
        opening.append(UserPromptPart(_cut(plan, window // 12)))
    conversation.log("compacted", f"The conversation neared {window:,} tokens, and was shortened.")
    conversation.rewrite([ModelRequest(opening), *last_step])


async def _notes(conversation: Conversation, parameters: ModelRequestParameters) -> str:
    """Return the model's notes on its work so far, or failing that the earlier notes and a list of its calls."""
    try:
        reply = await conversation.get_reply(parameters, conversation.with_question(prompts.COMPACT, -2))
        if reply.text and not reply.tool_calls and reply.finish_reason != "length":  # beside a call, it is a remark
            return reply.text
    except ProviderError as error:
        conversation.log("no notes", str(error))
    first, *rest = conversation.messages[:-2]
    earlier = [str(part.content).removeprefix(prompts.NOTES) for part in _added_to(first)]
    calls = [call for message in rest if isinstance(message, ModelResponse) for call in message.tool_calls]
    return "\n".join([*earlier, *(f"- {call.tool_name} {one_line(call.args_as_json_str())}" for call in calls)])


def _added_to(first: ModelMessage) -> list[UserPromptPart]:
    """Return what follows the brief in the first message, less the plan, which is given afresh."""
    return [part for part in first.parts[1:] if isinstance(part, UserPromptPart) and not plans.is_reminder(part)]


def _shorten(result: ToolReturnPart, room: int) -> None:
    """Cut a result to `room` tokens. It keeps as many images as fit in half of that."""
    images = tool_results.images_of(result)
    kept = images[: room // 2 // token_estimates.IMAGE_TOKENS]
    text = _cut(tool_results.text_of(result), room - len(kept) * token_estimates.IMAGE_TOKENS)
    if left_out := len(images) - len(kept):
        text += f"\n[{count(left_out, 'image')} not shown, for lack of room.]"
    result.content = [text, *kept] if kept else text


def _cut(text: str, room: int) -> str:
    """Cut text to about `room` tokens."""
    return clip(text, room * 3 * len(text) // max(len(text.encode()), 1))
