"""Plain text. Each message is a card, so a turn has a run's limits, log and recovery."""

from importlib.resources import files

from crewboard.access.session import Session
from crewboard.board import chat_contexts, tasks
from crewboard.board.notices import Notice
from crewboard.chat import history
from crewboard.domain.chat import Incoming
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind
from crewboard.domain.text import one_line
from crewboard.profiles import starters
from crewboard.services import input_limits, onboarding
from crewboard.verbs import tasks as task_verbs

_CONTEXT = (files(__package__) / "turn.md").read_text(encoding="utf-8")


def start(first: Session, session: Session, message: Incoming, quoted: Notice | None) -> tuple[Task, list[str]]:
    """Put up the orchestrator's card for a message. Return it, and what had to be set up for it."""
    input_limits.text(session.settings, "message", message.text)
    notes = onboarding.prepare(session, starters.ORCHESTRATOR)
    title = _title(session, message.text)
    with session.write() as tx:
        quotation = history.quotation(tx, quoted)
        context = _CONTEXT.format(
            who=message.user_name,
            quotation=quotation.text and f"{quotation.text}\n\n",
            history=history.earlier(first, tx, message.address, quotation.tenant) or "Nothing.",
        )
        task = task_verbs.create(
            session, title, body=message.text, assignee=starters.ORCHESTRATOR, tenant=quotation.tenant
        )
        tasks.update(tx, task, kind=TaskKind.CHAT_TURN, chat=str(message.address), priority=tasks.FIRST)
        chat_contexts.keep(tx, task.id, context)
    return task, notes


def assign(
    session: Session, role: str, brief: str, quoted: Notice | None, shared: str | None
) -> tuple[Task, list[str]]:
    """Put up the card for "@role brief". Return it, and what the person should know. `shared` is the chat's folder."""
    notes = onboarding.prepare(session, role) if role in starters.NAMES else []
    title = _title(session, brief)
    with session.read() as tx:
        quotation = history.quotation(tx, quoted)
    if quotation.is_left_out:
        notes.append(history.NOT_QUOTED)
    body = "" if title == brief else brief
    body = f"{body}\n\n{quotation.text}".strip()
    workspace = f"dir:{shared}" if shared and not quotation.tenant else "scratch"
    return task_verbs.create(
        session, title, body=body, assignee=role, workspace=workspace, tenant=quotation.tenant
    ), notes


def _title(session: Session, text: str) -> str:
    line = text.strip().partition("\n")[0].strip()
    limit = min(200, session.settings.title_chars)
    return line if len(line) <= limit else one_line(line, limit)
