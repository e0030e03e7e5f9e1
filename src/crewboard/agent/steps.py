"""One step: a request that fits the model, and the tool calls of its reply."""

from collections.abc import Mapping

from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import compaction, evidence
from crewboard.agent.conversation import Conversation
from crewboard.agent.models import tool_support
from crewboard.agent.models.client import Fault, ProviderError
from crewboard.agent.models.router import Stop
from crewboard.agent.tools import Tool
from crewboard.domain.errors import Conflict, CrewboardError, NotFound, RunOver, TooLarge, suggestion
from crewboard.domain.states import TaskKind
from crewboard.domain.text import clip

RESULT_CHARS = 30_000
_OVERFLOWS = 3
_REPEATS = 5
Tools = Mapping[str, Tool]


def offering(tools: Tools) -> ModelRequestParameters:
    return ModelRequestParameters(function_tools=[tool.definition for tool in tools.values()])


async def ask(conversation: Conversation, tools: Tools) -> ModelResponse:
    parameters, state = offering(tools), conversation.job.state
    for _ in range(_OVERFLOWS):
        await compaction.fit(conversation, parameters, state.get("window") or await conversation.line.window())
        try:
            return await tool_support.ask(conversation, parameters)
        except ProviderError as error:
            if error.fault is not Fault.OVERFLOW:
                raise
            smaller = compaction.size(conversation) * 3 // 4  # the real one is smaller than was thought
            state["window"] = min(smaller, await conversation.line.window())
    return await tool_support.ask(conversation, parameters)


def in_order(response: ModelResponse, tools: Tools) -> list[ToolCallPart]:
    """A verdict runs after the other calls of its reply."""
    return sorted(response.tool_calls, key=lambda call: ends_run(call, tools))


def ends_run(call: ToolCallPart, tools: Tools) -> bool:
    return call.tool_name in tools and tools[call.tool_name].ends_run


async def act(conversation: Conversation, tools: Tools, response: ModelResponse) -> bool:
    """Run the reply's calls, and say whether one ended the run."""
    failed, made = False, []
    for position, call in enumerate(in_order(response, tools)):
        result = await carry_out(conversation, tools, response, position, held_back=failed and ends_run(call, tools))
        if ends_run(call, tools) and result.outcome == "success":
            return True
        failed |= result.outcome == "failed"
        conversation.log("result" if result.outcome == "success" else "refused", str(result.content))
        conversation.give(result)
        made.append((call.tool_name, call.args, str(result.content)) if result.outcome == "failed" else None)
    conversation.refused = [*conversation.refused[1 - _REPEATS :], made] if all(made) else []
    if conversation.refused.count(made) == _REPEATS:
        raise Conflict(f"The model sent the same refused call {_REPEATS} times. {call.tool_name}: {result.content}")
    return False


async def carry_out(
    conversation: Conversation, tools: Tools, response: ModelResponse, position: int, *, held_back: bool = False
) -> ToolReturnPart:
    job, call = conversation.job, in_order(response, tools)[position]
    conversation.log(f"call {call.tool_name}", call.args_as_json_str())
    job.state["call"] = f"{(response.metadata or {}).get('step')}:{position}"  # the same whenever it is replayed
    result = ToolReturnPart(call.tool_name, "", call.tool_call_id)
    try:
        if held_back:
            raise Conflict("Not run, because another call in the same reply failed. Deal with that first.")
        if response.finish_reason == "length" and call is response.tool_calls[-1]:
            raise TooLarge("Not run, because your reply reached its length limit in this call. Send less at once.")
        if not (tool := tools.get(call.tool_name)):
            hint = suggestion(call.tool_name, tools)
            raise NotFound(f'There is no tool "{call.tool_name}".{hint} There are: {", ".join(tools)}.')
        arguments = tool.arguments(call)
        if tool.ends_run and "summary" in tool.parameters:  # some models give their answer beside the call, not in it
            arguments["summary"] = arguments.get("summary") or response.text
        claims_success = call.tool_name == ("kanban_approve" if job.task.kind is TaskKind.REVIEW else "kanban_complete")
        if claims_success and (doubt := evidence.doubt(response)):
            conversation.log("not taken as done", doubt)
            raise Stop(evidence.unproven(job, arguments.get("summary") or arguments.get("note") or "", doubt))
        text = await tool.run(job, arguments)
    except RunOver:
        raise
    except (CrewboardError, OSError) as refusal:
        text, result.outcome = str(refusal), "failed"
    result.content = clip(job.session.current.mask(text), RESULT_CHARS)
    return result
