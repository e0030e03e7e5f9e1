"""The board's verbs as tools. `ops.toolkit` chooses them and makes their replies."""

from typing import Any

from crewboard.agent import scheduling
from crewboard.agent.job import Job
from crewboard.agent.tools import Tool, adapted
from crewboard.ops import toolkit


def as_tool(offer: toolkit.Offer) -> Tool:
    def run(job: Job, **arguments: Any) -> str:
        if offer.verb.name == "create":
            arguments["idempotency_key"] = job.state["call"]
        return offer.call(job.session, job.task, arguments)

    return adapted(offer.name, run, like=offer.verb.function, shown=offer.shown, ends_run=offer.verb.ends_run)


TOOLS = [as_tool(offer) for offer in toolkit.FOR_EVERY_CARD]


async def connect(job: Job) -> list[Tool]:
    """Only a chat's turn gets the schedules."""
    if job.task.chat:
        return scheduling.TOOLS
    with job.session.read() as tx:
        return [as_tool(offer) for offer in toolkit.for_card(tx, job.task)]


def briefing(job: Job) -> str:
    return toolkit.roster(job.session, job.profile)
