"""The agent's loop: ask the model, run its tools, and stop at the first verdict."""

from pydantic_ai.messages import ModelResponse

from crewboard.agent import (
    citations,
    fallback_verdict,
    old_results,
    prompts,
    recovery,
    resumption,
    steps,
    toolset_loader,
)
from crewboard.agent.conversation import Conversation
from crewboard.agent.job import Job
from crewboard.agent.models.router import ModelRouter
from crewboard.domain.errors import CrewboardError, Invalid, RunOver
from crewboard.domain.records import Verdict
from crewboard.runs import reporting
from crewboard.runs.reporting import Stop
from crewboard.runs.telling import UnseenNews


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
    conversation = Conversation(job, router, [prompts.board(tools), job.profile.soul(), *briefings])
    resumed = await resumption.resume(conversation, tools)
    if not resumed:
        conversation.tell(job.context)
    response = await recovery.next_reply(conversation, tools, just_resumed=resumed)
    while True:
        if response.tool_calls:
            if await steps.act(conversation, tools, response):
                return None
            _ask_about_hosts(job)
        elif not _sent_back(conversation, response):
            offer = steps.offering(old_results.with_recall(conversation, tools))
            try:
                return await fallback_verdict.conclude(conversation, response, offer)
            except UnseenNews:
                conversation.tell(prompts.read("overtaken"))
        response = await recovery.next_reply(conversation, tools)


def _ask_about_hosts(job: Job) -> None:
    """Stop with one question, if the step's commands were refused hosts. Their results are saved by now."""
    if not job.refused_hosts:
        return
    from crewboard.services import host_questions

    question = host_questions.about(job.session, job.task, job.refused_hosts)
    job.refused_hosts.clear()
    if question:
        raise Stop(question)


def _sent_back(conversation: Conversation, response: ModelResponse) -> bool:
    """Send an answer in prose back if it cites what nobody opened, as `kanban_complete` would. Say whether it was."""
    job = conversation.job
    try:
        citations.refuse_once(job, citations.unchecked(job, response.text or ""))
    except Invalid as refusal:
        conversation.tell(f"{refusal} Give your whole answer again.")
        return True
    return False
