"""Whether there is work behind a model's "done".

A model that calls tools through a JSON schema was not trained to, and readily claims work that it never did.
Its replies are marked. The mark is saved with them, so it outlasts both a run and a compaction.
"""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolReturnPart

from crewboard.agent.job import Job
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome, TaskKind, WorkspaceKind
from crewboard.domain.text import some

_MODEL = "crewboard_schema_model"
_WORKED = "crewboard_worked"
# These neither change anything that a card could ask for, nor read a file's content.
_IDLE = {
    "list_files",
    *(f"kanban_{verb}" for verb in ("heartbeat", "comment", "show", "list", "link", "block", "wait")),
}


def mark(response: ModelResponse, model: str, earlier: Sequence[ModelMessage]) -> None:
    """Record on a reply that it was made through a schema, and whether any work came before it."""
    response.provider_details = {**(response.provider_details or {}), _MODEL: model, _WORKED: _worked(earlier)}


def schema_model(message: ModelMessage) -> str | None:
    """Return the model that made this reply through a schema, or None."""
    if not isinstance(message, ModelResponse):
        return None
    return (message.provider_details or {}).get(_MODEL)


def _worked(messages: Sequence[ModelMessage]) -> bool:
    """Say whether a tool has done some work since the card was last handed in."""
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            if not message.tool_calls:  # an answer in prose ended an earlier run
                return False
            if schema_model(message):
                return bool((message.provider_details or {})[_WORKED])
        results = [part for part in message.parts if isinstance(part, ToolReturnPart) and part.outcome == "success"]
        if any(result.tool_name == "kanban_complete" for result in results):
            return False
        if any(map(_is_work, results)):
            return True
    return False


def _is_work(result: ToolReturnPart) -> bool:
    if result.tool_name == "kanban_create":  # a subtask will be worked, and an idea will not
        return '"status":"triage"' not in str(result.content)
    return result.tool_name not in _IDLE


def is_bare_claim(response: ModelResponse) -> bool:
    """Say whether this reply was made through a schema, with no work before it."""
    return bool(schema_model(response)) and not (response.provider_details or {})[_WORKED]


def doubt(job: Job, response: ModelResponse) -> Reason | None:
    """Return why this reply's claim to have finished cannot be taken at its word, or None."""
    model = schema_model(response)
    if is_bare_claim(response):
        return Reason(Code.NO_WORK_SEEN, model=model)
    if model and (altered := _unjudged_changes(job)):
        return Reason(Code.UNJUDGED_CHANGES, model=model, files=some(altered), task=job.task.id)
    return None


def _unjudged_changes(job: Job) -> list[str]:
    """Return the person's files that the card has altered, if no check or reviewer will look at them."""
    task = job.task
    is_persons_folder = task.kind is TaskKind.WORK and task.workspace_kind is WorkspaceKind.DIR
    if not is_persons_folder or task.verify or task.reviewer:
        return []
    from crewboard.services import undo_snapshots

    return undo_snapshots.altered_so_far(job.session, task)


def all_refused(messages: Sequence[ModelMessage]) -> bool:
    """Say whether the model called tools, and every call failed."""
    results = [part for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]
    return bool(results) and all(result.outcome == "failed" for result in results)


def unproven(job: Job, answer: str, reason: Reason) -> Verdict:
    """Return the verdict that stands in for a "done" or an approval that is in doubt."""
    answer = job.storable(answer)
    if job.task.kind is TaskKind.CHAT_TURN:  # the person who would review it is the one who reads it
        return Verdict(Outcome.COMPLETED, f"{answer}\n\n(No tool did any work for this reply.)".strip())
    if job.task.kind is TaskKind.REVIEW:  # cancelling a review hands the decision to a person
        return Verdict(Outcome.CANCELLED, f"The approval was not accepted: {reason} {answer}".strip())
    return Verdict(Outcome.REVIEW, answer or None, error=str(reason), cause=reason)
