"""The agent's loop: ask the model, run its tools, and stop at the first verdict."""

from crewboard.agent import fallback_verdict, old_results, prompts, recovery, resumption, steps, toolset_loader
from crewboard.agent.conversation import Conversation
from crewboard.agent.job import Job
from crewboard.agent.models.router import ModelRouter
from crewboard.domain.errors import CrewboardError, RunOver
from crewboard.domain.records import Verdict
from crewboard.runs import reporting
from crewboard.runs.reporting import Stop


async def work(job: Job) -> Verdict | None:
    """Work the card. None means that the board already holds the run's verdict."""
    async with job.exits:
        try:
            return await _converse(job)
        except Stop as stop:
            job.log(f"[stopped] {stop.verdict.summary or stop.verdict.error}")
            return stop.verdict
        except RunOver as over:
            job.log(f"[stopped] {over}")
            return None
        except CrewboardError as error:
            job.log(f"[failed] {error}")
            return reporting.failure(error)


async def _converse(job: Job) -> Verdict | None:
    router = ModelRouter(job)
    tools, briefings = await toolset_loader.equip(job, job.profile.loaded_toolsets)
    conversation = Conversation(job, router, [prompts.BOARD, job.profile.soul(), *briefings])
    resumed = await resumption.resume(conversation, tools)
    if not resumed:
        conversation.tell(job.context)
    response = await recovery.next_reply(conversation, tools, just_resumed=resumed)
    while response.tool_calls:
        if await steps.act(conversation, tools, response):
            return None
        response = await recovery.next_reply(conversation, tools)
    offer = steps.offering(old_results.with_recall(conversation, tools))
    return await fallback_verdict.conclude(conversation, response, offer)
