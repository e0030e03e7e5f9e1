"""A model that answers in prose is asked once more, for a verdict in a form that even weak models keep to."""

from typing import Literal

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from crewboard.agent import citations, evidence, prompts
from crewboard.agent.conversation import Conversation
from crewboard.agent.models.errors import ProviderError
from crewboard.agent.models.loose_replies import json_object_in
from crewboard.board import runs
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome, TaskKind
from crewboard.runs import telling
from crewboard.runs.reporting import Stop
from crewboard.services import specify_and_decompose
from crewboard.verbs import verdicts


class Report(BaseModel, extra="forbid", str_strip_whitespace=True):
    summary: str
    status: Literal["done", "blocked", "unfinished"]


_REPORT = OutputObjectDefinition(Report.model_json_schema(), name="verdict", strict=True)
_CUT_SHORT = {"length": "it reached its length limit", "content_filter": "it refused or was filtered"}


async def conclude(
    conversation: Conversation, response: ModelResponse, offer: ModelRequestParameters
) -> Verdict | None:
    """Turn a reply in prose into a verdict. Whatever becomes of the follow-up, the prose is kept on the task.

    Raises `UnseenNews` if the reply was written without something that has come since.
    """
    job = conversation.job
    with job.session.read() as tx:
        telling.refuse_if_unseen(job.session, tx, job.task, runs.fence(tx, job.session.run_id or 0))
        unplanned = specify_and_decompose.lacks_subtasks(tx, job.task)
    prose = citations.marked(job, (response.text or "").strip())
    doubt = evidence.doubt(job, response)
    if evidence.all_refused(conversation.messages):
        doubt = Reason(Code.EVERY_CALL_FAILED, model=str(job.model))
    if job.task.kind is TaskKind.CHAT_TURN and prose:  # in a chat, prose is the reply
        return evidence.unproven(job, prose, doubt) if doubt else Verdict(Outcome.COMPLETED, prose)
    if job.task.kind is TaskKind.REVIEW:  # no wording of prose is taken for a decision
        return Verdict(Outcome.COMPLETED, prose)
    cut_short = _CUT_SHORT.get(response.finish_reason or "")
    report = None if cut_short else await _follow_up(conversation, offer)
    summary = report and (citations.marked(job, report.summary) or prose)
    if not report or not summary or report.status == "unfinished" or (unplanned and report.status == "done"):
        if answer := prose or summary:
            return evidence.unproven(job, answer, doubt) if doubt else Verdict(Outcome.REVIEW, answer)
        why = f", because {cut_short}" if cut_short else ""
        return Verdict(Outcome.FAILED, error=f"{job.model} replied with neither text nor a tool call{why}.")
    if report.status == "done" and doubt:
        return evidence.unproven(job, prose or summary, doubt)
    if report.status == "done":
        verdicts.complete(job.session, summary=job.storable(summary), result=job.storable(prose) or None)
    else:
        verdicts.block(job.session, job.task.id, job.storable(_joined(summary, prose)))
    return None


def _joined(summary: str, prose: str) -> str:
    """Return both texts, or only one if it contains the other."""
    if prose in summary:
        return summary
    if summary in prose:
        return prose
    return f"{summary}\n\n{prose}"


async def _follow_up(conversation: Conversation, offer: ModelRequestParameters) -> Report | None:
    """Ask for the report with the tools still on offer, which keeps the provider's cache and the model's thinking.

    Many servers refuse tools beside a schema. So the schema alone is the second try, and a local model's only one.
    """
    router = conversation.router
    model = router.latest.choice
    is_hosted = model.key_env and str(model) not in router.by_schema
    report = await _ask(conversation, offer) if is_hosted else None
    return report or await _ask(conversation, ModelRequestParameters(output_mode="native", output_object=_REPORT))


async def _ask(conversation: Conversation, parameters: ModelRequestParameters) -> Report | None:
    try:
        text = (await conversation.get_reply(parameters, conversation.with_question(prompts.VERDICT))).text or ""
        return Report.model_validate_json(json_object_in(text), extra="ignore")
    except Stop as stop:
        conversation.log("no verdict", stop.verdict.summary or stop.verdict.error or "")
    except ProviderError as error:
        conversation.log("no verdict", str(error))
    except ValidationError:
        conversation.log("no verdict", "That is not the JSON asked for.")
    return None
