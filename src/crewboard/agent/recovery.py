"""Getting a reply after a provider has refused the conversation, at the least cost in saved work."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelRequestPart, ModelResponse, ToolReturnPart

from crewboard.agent import prompts, resumption, steps
from crewboard.agent.conversation import Conversation
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.agent.steps import Tools
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.domain.text import count, one_line
from crewboard.runs.reporting import Stop
from crewboard.verbs import comments

_SLIPS = 3
_FILTERED = prompts.read("filtered")
_UNREADABLE_CALL = prompts.read("unreadable_call")


async def next_reply(conversation: Conversation, tools: Tools, *, just_resumed: bool = False) -> ModelResponse:
    """Return the next reply of a card's own conversation. It starts over only when nothing less has helped."""
    try:
        return await _past_filter(conversation, tools)
    except ProviderError as error:
        refuses_saved_messages = just_resumed and error.fault in (Fault.REQUEST, Fault.OVERFLOW)
        if not refuses_saved_messages and error.fault is not Fault.FILTERED:
            raise
        refusal = error
    has_steps = len(conversation.messages) > 1
    if refusal.fault is Fault.FILTERED and not has_steps:
        raise _blocked(refusal)
    try:
        await resumption.probe(conversation, tools)
        resumption.start_over(conversation, str(refusal))
        return await _past_slips(conversation, tools)
    except ProviderError as error:
        if error.fault is Fault.FILTERED:
            raise _blocked(error) from error
        raise


async def _past_filter(conversation: Conversation, tools: Tools) -> ModelResponse:
    """Return the next reply, leaving out the results of the last step, then of 2, 4 and so on, while it is filtered.

    The saved messages change only once the provider has answered the shorter ones.
    """
    left_out = 0
    refusal = None
    while True:
        try:
            response = await _past_slips(conversation, tools)
            break
        except ProviderError as error:
            if error.fault is not Fault.FILTERED:
                raise
            refusal = error
            more = _leave_out_results(conversation, max(left_out, 1))
            if not more:
                raise
            left_out += more
    if refusal:
        what = f"Left out the tool results of {count(left_out, 'step')}, to get past the provider's content filter."
        comments.comment(conversation.job.session, conversation.job.task.id, f"{what} {one_line(str(refusal), 300)}")
    return response


async def _past_slips(conversation: Conversation, tools: Tools) -> ModelResponse:
    """Return the next reply, asking again if the server cannot read the model's tool call."""
    for _ in range(_SLIPS):
        try:
            return await steps.next_reply(conversation, tools)
        except ProviderError as error:
            if error.fault is not Fault.SLIP:
                raise
            conversation.log("unreadable call", str(error))
            conversation.tell(_UNREADABLE_CALL)
    return await steps.next_reply(conversation, tools)


def _leave_out_results(conversation: Conversation, most: int) -> int:
    """Put a note in place of the results of the latest steps that still have any. Return how many steps that was."""
    messages = list(conversation.messages)
    chosen = _with_results(messages)[-most:]
    for position in chosen:
        request = messages[position]
        assert isinstance(request, ModelRequest)
        messages[position] = replace(request, parts=[*map(_noted, request.parts)])
    if chosen:
        conversation.log("filtered", f"Trying without the results of {count(len(chosen), 'more step')}.")
        conversation.rewrite(messages)
    return len(chosen)


def _with_results(messages: Sequence[ModelMessage]) -> list[int]:
    return [
        position
        for position, message in enumerate(messages)
        if any(type(part) is ToolReturnPart and part.content != _FILTERED for part in message.parts)
    ]


def _noted(part: ModelRequestPart) -> ModelRequestPart:
    if type(part) is not ToolReturnPart:
        return part
    return ToolReturnPart(part.tool_name, _FILTERED, part.tool_call_id, outcome=part.outcome)


def _blocked(refusal: ProviderError) -> Stop:
    return Stop(Verdict.because(Outcome.BLOCKED, Reason(Code.FILTERED, error=str(refusal)), BlockKind.OBSTACLE))
