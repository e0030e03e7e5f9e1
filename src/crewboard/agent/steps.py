"""One step: a request that fits the model, and the tool calls of its reply."""

import asyncio
from collections.abc import Mapping, Sequence

from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import compaction, evidence, next_steps, old_results, tool_results, tool_support
from crewboard.agent.conversation import Conversation
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.agent.tool_results import ToolResult
from crewboard.agent.tools import CallingJob, Tool
from crewboard.domain.errors import Conflict, CrewboardError, NotFound, RunOver, TooLarge, suggestion
from crewboard.domain.states import TaskKind
from crewboard.domain.text import count
from crewboard.runs.reporting import Stop
from crewboard.settings.config import trace_endpoint

_OVERFLOWS = 3
_REPEATS = 5
AT_ONCE = 8
Tools = Mapping[str, Tool]


def offering(tools: Tools) -> ModelRequestParameters:
    return ModelRequestParameters(function_tools=[tool.definition for tool in tools.values()])


async def next_reply(conversation: Conversation, tools: Tools) -> ModelResponse:
    """Return the model's next reply, shortening the conversation first if it would not fit."""
    old_results.set_aside(conversation)
    parameters = offering(old_results.with_recall(conversation, tools))
    for _ in range(_OVERFLOWS):
        window = await conversation.router.window()
        await compaction.fit(conversation, parameters, window)
        try:
            return await tool_support.reply_with_tools(conversation, parameters)
        except ProviderError as error:
            if error.fault is not Fault.OVERFLOW:
                raise
            conversation.router.narrow_window(compaction.size(conversation) * 3 // 4)
    return await tool_support.reply_with_tools(conversation, parameters)


def in_order(response: ModelResponse, tools: Tools) -> list[ToolCallPart]:
    """Return the reply's calls in the order in which they run: a verdict comes last."""
    return sorted(response.tool_calls, key=lambda call: ends_run(call, tools))


def ends_run(call: ToolCallPart, tools: Tools) -> bool:
    return call.tool_name in tools and tools[call.tool_name].ends_run


def groups(calls: Sequence[ToolCallPart], tools: Tools) -> list[list[int]]:
    """Return the calls' positions, in groups that run in turn. Neighbours that only read share a group."""
    found: list[list[int]] = []
    after_a_read = False
    for position, call in enumerate(calls):
        reads_only = call.tool_name in tools and tools[call.tool_name].reads_only
        if reads_only and after_a_read:
            found[-1].append(position)
        else:
            found.append([position])
        after_a_read = reads_only
    return found


async def act(conversation: Conversation, tools: Tools, response: ModelResponse) -> bool:
    """Run the reply's calls, and say whether one ended the run."""
    tools = old_results.with_recall(conversation, tools)
    refused: list[object] = []
    calls = in_order(response, tools)
    for group in groups(calls, tools):
        is_verdict = ends_run(calls[group[0]], tools)
        results = await _run_group(conversation, tools, response, group, held_back=is_verdict and bool(refused))
        if is_verdict and results[0].outcome == "success":
            return True
        for position, result in zip(group, results, strict=True):
            call = calls[position]
            text = tool_results.text_of(result)
            conversation.log(_heading(result), text)
            if result.outcome == "failed":
                refused.append((call.tool_name, call.args, text))
    if len(refused) < len(calls):
        conversation.refused = []
        return False
    conversation.refused = [*conversation.refused[1 - _REPEATS :], refused]
    if conversation.refused.count(refused) == _REPEATS:
        raise Conflict(f"The model sent the same refused call {_REPEATS} times. {call.tool_name}: {text}")
    return False


async def _run_group(
    conversation: Conversation, tools: Tools, response: ModelResponse, group: Sequence[int], *, held_back: bool
) -> list[ToolReturnPart]:
    """Run these calls at once. Each result is saved as it comes, so a crash loses none that has finished."""
    calls = in_order(response, tools)
    slots = asyncio.Semaphore(AT_ONCE)

    async def run(position: int) -> ToolReturnPart:
        async with slots:
            result = await carry_out(conversation, tools, response, position, held_back=held_back)
        if not (ends_run(calls[position], tools) and result.outcome == "success"):
            conversation.give(result)
        return result

    if len(group) == 1:  # in the run's own task, as what a tool opens must be closed by the task that opened it
        return [await run(group[0])]
    try:
        async with asyncio.TaskGroup() as running:
            tasks = [running.create_task(run(position)) for position in group]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def _heading(result: ToolReturnPart) -> str:
    if result.outcome == "failed":
        return "refused"
    return f"result with {count(len(result.files), 'image')}" if result.files else "result"


async def carry_out(
    conversation: Conversation, tools: Tools, response: ModelResponse, position: int, *, held_back: bool = False
) -> ToolReturnPart:
    """Run one call of a reply, and return its result or its refusal."""
    session = conversation.job.session
    if not trace_endpoint(session.current.variables):
        return await _carry_out(conversation, tools, response, position, held_back=held_back)
    from crewboard.runs.tracing import ToolCall

    call = in_order(response, tools)[position]
    span = ToolCall(session, call.tool_name, call.tool_call_id)
    with span.running():
        result = await _carry_out(conversation, tools, response, position, held_back=held_back)
        span.note(call.args_as_json_str(), tool_results.text_of(result), failed=result.outcome == "failed")
    return result


async def _carry_out(
    conversation: Conversation, tools: Tools, response: ModelResponse, position: int, *, held_back: bool
) -> ToolReturnPart:
    job = conversation.job
    call = in_order(response, tools)[position]
    conversation.log(f"call {call.tool_name}", call.args_as_json_str())
    step = (response.metadata or {}).get("step")
    calling = CallingJob(
        **{**vars(job), "call_id": f"{step}:{position}", "router": conversation.router, "tools": tools}
    )
    try:
        if held_back:
            raise Conflict("Not run, because another call in the same reply failed. Deal with that first.")
        if response.finish_reason == "length" and call is response.tool_calls[-1]:
            raise TooLarge("Not run, because your reply reached its length limit in this call. Send less at once.")
        tool = tools.get(call.tool_name)
        if not tool:
            hint = suggestion(call.tool_name, tools)
            raise NotFound(f'There is no tool "{call.tool_name}".{hint} There are: {", ".join(tools)}.')
        arguments = tool.arguments(call)
        if tool.ends_run and "summary" in tool.parameters:  # some models give their answer beside the call, not in it
            arguments["summary"] = arguments.get("summary") or response.text
        claims_success = call.tool_name == ("kanban_approve" if job.task.kind is TaskKind.REVIEW else "kanban_complete")
        if claims_success and (doubt := evidence.doubt(job, response)):
            conversation.log("not taken as done", str(doubt))
            raise Stop(evidence.unproven(job, arguments.get("summary") or arguments.get("note") or "", doubt))
        content = tool_results.content(job, await tool.run(calling, arguments))
        metadata = None if tool.is_material(job, arguments) else old_results.MAY_GO
    except RunOver:
        raise
    except (CrewboardError, OSError) as refusal:
        told = next_steps.in_tools(str(refusal), tools)
        if told != str(refusal):
            conversation.log("for a person", str(refusal))
        content = tool_results.content(job, ToolResult(told))
        return ToolReturnPart(call.tool_name, content, call.tool_call_id, outcome="failed")
    return ToolReturnPart(call.tool_name, content, call.tool_call_id, metadata=metadata)
