"""The agent's loop: ask the model, run its tools, and stop at the first verdict."""

from collections.abc import Mapping

from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import models, prose, toolsets
from crewboard.agent.conversation import Conversation
from crewboard.agent.job import Job
from crewboard.agent.tools import Tool
from crewboard.domain.errors import Conflict, CrewboardError, NotFound, RunOver, suggestion
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.domain.text import clip
from crewboard.ops import progress

RESULT_CHARS = 30_000


async def work(job: Job) -> Verdict | None:
    """Work the card. None means that the board already holds the run's verdict."""
    try:
        async with job.exits, models.connect(job.model, job.api_key) as connection:
            kit = await toolsets.equip(job, job.profile.loaded_toolsets)
            return await _converse(Conversation(job, connection, kit.briefings), kit.tools)
    except RunOver as over:
        job.log(f"[stopped] {over}")
        return None
    except CrewboardError as error:
        job.log(f"[failed] {error}")
        return Verdict(Outcome.FAILED, error=str(error))


async def _converse(conversation: Conversation, tools: Mapping[str, Tool]) -> Verdict | None:
    parameters = ModelRequestParameters(function_tools=[tool.definition for tool in tools.values()])
    conversation.tell(conversation.job.context)
    while not (limit := progress.limit_reached(conversation.job.session)):
        response = await conversation.ask(parameters)
        if not response.tool_calls:
            return await prose.conclude(conversation, (response.text or "").strip())
        if await _act(conversation, tools, response):
            return None
    conversation.log("stopped", limit.summary or limit.error or "")
    return limit


async def _act(conversation: Conversation, tools: Mapping[str, Tool], response: ModelResponse) -> bool:
    """Run the reply's calls, a verdict last, and say whether one ended the run."""
    verdicts = {name for name, tool in tools.items() if tool.ends_run}
    calls = response.tool_calls
    results: dict[int, ToolReturnPart] = {}
    for index, call in sorted(enumerate(calls), key=lambda numbered: numbered[1].tool_name in verdicts):
        conversation.log(f"call {call.tool_name}", call.args_as_json_str())
        result = ToolReturnPart(call.tool_name, "", call.tool_call_id)
        try:
            if call.tool_name in verdicts and any(earlier.outcome == "failed" for earlier in results.values()):
                raise Conflict("Not run, because another call in the same reply failed. Deal with that first.")
            text = await _run(conversation.job, tools, call, response.text)
        except RunOver:
            raise
        except (CrewboardError, OSError) as refusal:
            text, result.outcome = str(refusal), "failed"
        if call.tool_name in verdicts and result.outcome == "success":
            return True
        conversation.log("result" if result.outcome == "success" else "refused", text)
        result.content = clip(text, RESULT_CHARS)
        results[index] = result
    conversation.give([results[index] for index in range(len(calls))])
    return False


async def _run(job: Job, tools: Mapping[str, Tool], call: ToolCallPart, said: str | None) -> str:
    if not (tool := tools.get(call.tool_name)):
        hint = suggestion(call.tool_name, tools)
        raise NotFound(f'There is no tool "{call.tool_name}".{hint} There are: {", ".join(tools)}.')
    arguments = tool.arguments(call)
    if tool.ends_run and "summary" in tool.parameters:  # some models give their answer beside the call, not in it
        arguments["summary"] = arguments.get("summary") or said
    return await tool.run(job, arguments)
