"""The board's verbs as tools. `agent.board_tools` chooses them and makes their replies."""

from typing import Any

from crewboard.agent import board_tools, citations
from crewboard.agent.job import Job
from crewboard.agent.tools import CallingJob, Tool, Toolset, verb_tool
from crewboard.agent.toolsets import chat_status, schedules
from crewboard.domain.states import TaskKind
from crewboard.profiles.starters import ORCHESTRATOR


def as_tool(offer: board_tools.BoardTool) -> Tool:
    def run(job: CallingJob, **arguments: Any) -> str:
        if offer.name == "kanban_complete":
            arguments = citations.checked_result(job, arguments)
        return offer.call(job.session, job.task, arguments, job.call_id)

    return verb_tool(offer.name, run, offer.verb, offer.schema)


TOOLS = [as_tool(offer) for offer in board_tools.FOR_EVERY_CARD]
FOR_A_CHAT_TURN = [*schedules.TOOLS, chat_status.TOOL]


class _Board(Toolset):
    async def connect(self, job: Job) -> list[Tool]:
        """Return the tools for this kind of task. Only a chat's turn gets the schedules and `send_status`."""
        with job.session.read() as tx:
            tools = [as_tool(offer) for offer in board_tools.for_card(tx, job.task)]
        if job.task.kind is TaskKind.CHAT_TURN:
            tools += FOR_A_CHAT_TURN
        if _plans_a_project(job):
            from crewboard.agent.toolsets import project_plan

            tools.append(project_plan.TOOL)
        return tools

    def withheld(self, job: Job) -> set[str]:
        return board_tools.withheld(job.session, job.task, job.profile)

    def briefing(self, job: Job) -> str:
        if "kanban_create" in self.withheld(job):
            return ""
        roster = board_tools.roster(job.session, job.profile)
        if not _plans_a_project(job):
            return roster
        from crewboard.agent.toolsets import project_plan

        return f"{roster}\n\n{project_plan.briefing(job)}"


def _plans_a_project(job: Job) -> bool:
    return bool(job.task.project) and job.task.assignee == ORCHESTRATOR


TOOLSET = _Board(*TOOLS)
