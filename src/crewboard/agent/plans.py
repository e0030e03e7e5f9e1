"""The agent's plan. It lives in the saved messages, and is told again after a compaction or a resumption."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from pydantic_ai.messages import ModelMessage, ToolCallPart, ToolReturnPart, UserPromptPart

from crewboard.agent.job import Job

PLAN_CHARS = 4000
_HEADING = "Your plan, as you last set it:\n"


def set_plan(job: Job, plan: Annotated[str, Field(max_length=PLAN_CHARS)]) -> str:
    """Replace your checklist for a long job. It is kept when older steps are dropped."""
    return "Kept."


def is_reminder(part: UserPromptPart) -> bool:
    return str(part.content).startswith(_HEADING)


def reminder(messages: Sequence[ModelMessage]) -> str:
    """Return the words that give the model its latest plan, or nothing if it has none."""
    latest = ""
    calls: dict[str, ToolCallPart] = {}
    for message in messages:
        for part in message.parts:
            if isinstance(part, UserPromptPart) and is_reminder(part):
                latest = str(part.content)
            elif isinstance(part, ToolCallPart):
                calls[part.tool_call_id] = part
            elif isinstance(part, ToolReturnPart) and part.tool_name == "set_plan" and part.outcome == "success":
                plan = calls[part.tool_call_id].args_as_dict().get("plan")
                latest = f"{_HEADING}{plan}" if plan else ""
    return latest
