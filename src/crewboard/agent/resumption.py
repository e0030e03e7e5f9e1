"""Carrying on from the messages of a card's earlier runs. No finished step is repeated."""

from collections import Counter

from pydantic import ValidationError
from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart, UserPromptPart

from crewboard.agent import old_results, plans, prompts, steps
from crewboard.agent.conversation import MESSAGE, Conversation
from crewboard.agent.models import history
from crewboard.agent.steps import Tools
from crewboard.domain.states import Outcome
from crewboard.domain.text import one_line
from crewboard.runs import reporting
from crewboard.verbs import comments, runs

_REPLAYED = ("kanban_create",)  # keyed by the call, so running it again only returns the card that it made
_CHECK_FAILED = "Refused: the check failed. Its output follows. Fix the cause, and hand in any artifacts again."
_GROWN = "This part of your instructions is new, or has grown:"
_PROCESSES_GONE = "Any background process ended with the last run. Start it again if you need it."
_NOT_RUN = "Not run: the run ended first."
_BY_VERDICT = (Outcome.COMPLETED, Outcome.BLOCKED, Outcome.WAITING, Outcome.REVIEW)


async def resume(conversation: Conversation, tools: Tools) -> bool:
    """Load the task's saved messages into the conversation. Return False if there are none."""
    past = reporting.past(conversation.job.session)
    if not past:
        return False
    try:
        saved = [MESSAGE.validate_json(text) for text in past.messages]
    except ValidationError:
        start_over(conversation, "Its saved messages cannot be read.")
        return True
    history.repair_saved(saved)
    grown = conversation.instructions.restore(saved)
    for message in saved:
        conversation.adopt(message)
    prompted = (part for message in conversation.messages for part in message.parts if isinstance(part, UserPromptPart))
    told = "\n".join(str(part.content) for part in prompted)
    news = past.news(told)
    news += [f"{_GROWN}\n\n{section}" for section in grown if section not in told]
    if "background" in tools:
        news.append(_PROCESSES_GONE)
    conversation.log("resumed", f"from {len(conversation.messages)} saved messages")
    await _answer_open_calls(conversation, old_results.with_recall(conversation, tools), past.outcome)
    conversation.tell("\n\n".join([prompts.RESUMED, *news]))
    if plan := plans.reminder(conversation.messages):
        conversation.tell(plan)
    return True


async def probe(conversation: Conversation, tools: Tools) -> None:
    """Raise if a fresh start would be refused too. The saved messages are then not at fault, and are kept."""
    opening = f"{runs.context(conversation.job.session)}\n\n{prompts.PROBE}"
    await conversation.get_reply(steps.offering(tools), conversation.with_question(opening, 0))


def start_over(conversation: Conversation, reason: str) -> None:
    """Drop the saved steps, and say so on the card."""
    job = conversation.job
    conversation.log("starting over", reason)
    conversation.rewrite([])
    conversation.tell(reporting.start_over(job.session))
    comments.comment(job.session, job.task.id, f"Started over without the earlier steps. {one_line(reason, 300)}")


async def _answer_open_calls(conversation: Conversation, tools: Tools, outcome: Outcome | None) -> None:
    """Give a result to each saved call that has none. Groups run in turn, so only the first open one can have begun."""
    last = conversation.messages[-1]
    reply = last if isinstance(last, ModelResponse) else conversation.messages[-2:][0]
    if not isinstance(reply, ModelResponse):
        return
    calls = steps.in_order(reply, tools)
    answers = Counter(part.tool_call_id for part in last.parts if isinstance(part, ToolReturnPart))
    results: list[ToolReturnPart] = []
    for group in steps.groups(calls, tools):
        begun = not results
        for position in group:
            call = calls[position]
            if answers[call.tool_call_id]:
                answers[call.tool_call_id] -= 1
            elif not begun:
                results.append(ToolReturnPart(call.tool_name, _NOT_RUN, call.tool_call_id, outcome="interrupted"))
            elif call.tool_name in _REPLAYED:
                results.append(await steps.carry_out(conversation, tools, reply, position))
            else:
                results.append(_answer_to_begun(call, tools, outcome))
    if results:
        conversation.give(*results)  # together, or after another crash the second would seem to have begun


def _answer_to_begun(call: ToolCallPart, tools: Tools, outcome: Outcome | None) -> ToolReturnPart:
    if steps.ends_run(call, tools) and outcome in _BY_VERDICT:
        return ToolReturnPart(call.tool_name, "Accepted. That ended the run.", call.tool_call_id)
    if steps.ends_run(call, tools) and outcome is Outcome.CHECK_FAILED:
        return ToolReturnPart(call.tool_name, _CHECK_FAILED, call.tool_call_id, outcome="failed")
    return ToolReturnPart(call.tool_name, prompts.CUT_OFF, call.tool_call_id, outcome="interrupted")
