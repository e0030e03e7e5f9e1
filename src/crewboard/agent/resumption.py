"""Carrying on from the messages of a card's earlier runs. No finished step is repeated."""

from pydantic import ValidationError
from pydantic_ai.messages import ModelResponse, ToolReturnPart, UserPromptPart

from crewboard.agent import prompts, steps
from crewboard.agent.conversation import MESSAGE, Conversation
from crewboard.agent.steps import Tools
from crewboard.domain.states import Outcome
from crewboard.runs import reporting

_REPLAYED = ("kanban_create",)  # keyed by the call, so running it again only returns the card that it made
_CHECK_FAILED = "Refused: the check failed. Its output follows. Fix the cause, and hand in any artifacts again."
_BY_VERDICT = (Outcome.COMPLETED, Outcome.BLOCKED, Outcome.WAITING, Outcome.REVIEW)


async def resume(conversation: Conversation, tools: Tools) -> bool:
    """Load the task's saved messages into the conversation. Return False if there are none."""
    past = reporting.past(conversation.job.session)
    if not past:
        return False
    try:
        for text in past.messages:
            conversation.adopt(MESSAGE.validate_json(text))
    except ValidationError:
        start_over(conversation, "Its saved messages cannot be read.")
        return True
    prompted = (part for message in conversation.messages for part in message.parts if isinstance(part, UserPromptPart))
    news = past.news("\n".join(str(part.content) for part in prompted))
    conversation.log("resumed", f"from {len(conversation.messages)} saved messages")
    await _answer_open_calls(conversation, tools, past.outcome)
    conversation.tell("\n\n".join([prompts.RESUMED, *news]))
    return True


async def probe(conversation: Conversation, tools: Tools) -> None:
    """Raise if a fresh start would be refused too. The saved messages are then not at fault, and are kept."""
    opening = f"{conversation.job.context}\n\n{prompts.PROBE}"
    await conversation.get_reply(steps.offering(tools), conversation.with_question(opening, 0))


def start_over(conversation: Conversation, reason: str) -> None:
    conversation.log("starting over", reason)
    conversation.rewrite([])
    conversation.tell(reporting.start_over(conversation.job.session))


async def _answer_open_calls(conversation: Conversation, tools: Tools, outcome: Outcome | None) -> None:
    """Give a result to each saved call that has none. Calls run in turn, so only the first can have begun."""
    last = conversation.messages[-1]
    reply = last if isinstance(last, ModelResponse) else conversation.messages[-2:][0]
    if not isinstance(reply, ModelResponse):
        return
    answered = sum(isinstance(part, ToolReturnPart) for part in last.parts)
    for position, call in list(enumerate(steps.in_order(reply, tools)))[answered:]:
        result = ToolReturnPart(
            call.tool_name, "Not run: the run ended first.", call.tool_call_id, outcome="interrupted"
        )
        if position == answered and steps.ends_run(call, tools) and outcome in _BY_VERDICT:
            result.content = "Accepted. That ended the run."
            result.outcome = "success"
        elif position == answered and steps.ends_run(call, tools) and outcome is Outcome.CHECK_FAILED:
            result.content = _CHECK_FAILED
            result.outcome = "failed"
        elif position == answered and call.tool_name in _REPLAYED:
            result = await steps.carry_out(conversation, tools, reply, position)
        elif position == answered:
            result.content = prompts.CUT_OFF
        conversation.give(result)
