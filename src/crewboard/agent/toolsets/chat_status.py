"""The tool with which a chat's own turn has the board's status sent to that chat."""

from crewboard.agent.job import Job
from crewboard.agent.tools import verb_tool
from crewboard.calls.registry import VERBS
from crewboard.calls.tool_schemas import ToolSchema
from crewboard.verbs import chat_status


def _send(job: Job) -> str:
    return chat_status.send_status(job.session)


_VERB = VERBS["chat status"]
TOOL = verb_tool("send_status", _send, _VERB, ToolSchema(_VERB, _VERB.parameters, ()))
