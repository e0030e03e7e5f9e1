"""A short-lived sub-agent. It shares the run's workspace, budget and tools, less those of the board and of memory."""

from crewboard.agent import evidence, prompts, steps
from crewboard.agent.conversation import Conversation
from crewboard.agent.tools import CallingJob, Toolset, always, tool
from crewboard.domain.errors import Conflict, TooLarge

REQUESTS = 30
_WITHHELD = ("kanban_", "memory_", "delegate_", "recall_result")


async def delegate_task(job: CallingJob, goal: str) -> str:
    """Have a sub-agent do one piece of work with your tools, and get only its answer. This keeps your context small.

    Args:
        goal: Everything that it needs to know, and what to report. It cannot see your conversation.
    """
    tools = {name: one for name, one in job.tools.items() if not (one.ends_run or name.startswith(_WITHHELD))}
    conversation = Conversation(job, job.router, [prompts.DELEGATE], kept=False)
    conversation.tell(goal)
    for _ in range(REQUESTS):
        response = await steps.next_reply(conversation, tools)
        if not response.tool_calls:
            if evidence.is_bare_claim(response):  # or this call would count as the caller's work
                raise Conflict("The sub-agent used no tool, so its answer was not kept. Do the work yourself.")
            answer = response.text or "The sub-agent gave no answer."
            if response.finish_reason == "length":
                answer += "\n[Its answer was cut off here, at its length limit.]"
            return answer
        await steps.act(conversation, tools, response)
    raise TooLarge(f"The sub-agent did not finish in {REQUESTS} requests. Its files remain. Give it a smaller goal.")


TOOLSET = Toolset(tool(delegate_task, is_material=always))
