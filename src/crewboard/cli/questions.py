"""Putting a task's question to the person at the terminal."""

import sys
import termios
from select import select

from crewboard.access.session import Session
from crewboard.domain import clock, questions
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.states import BlockKind, Status
from crewboard.rendering.style import line
from crewboard.rendering.terminal import tell
from crewboard.services.responses import Effect
from crewboard.verbs import responses
from crewboard.verbs.progress import PendingQuestion, pending_question


def ask(session: Session, task_id: str) -> bool:
    """Ask the task's question, and act on the reply. Returns False if the input has ended."""
    question = pending_question(session, task_id)
    if not question:
        return True
    offer = question.offer
    if offer.default_at and offer.default_at <= clock.now():  # the dispatcher is about to answer
        return True
    tell("", _wording(question), *_options(offer))
    try:
        words = _read("Your choice, or a comment" if offer.actions else "Your answer", offer.default_at)
    except TimeoutError:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # or half an answer would go to the next question
        tell("", f'Time is up. The default is "{offer.default}".')
        return True
    if words is None:
        return False
    try:
        response = responses.respond(session, task_id, words, state=offer.state)
    except Conflict as refusal:  # the task has changed since it was shown
        tell(str(refusal))
    else:
        if response.effect is not Effect.ACTED:
            tell(response.remark)
    return True


def _options(offer: Offer) -> list[str]:
    lines = [f"  {action.words}: {action.effect}" for action in offer.actions]
    lines += [f"  {one.mark} {one.words}" for one in questions.listed(offer.choices)]
    if offer.deadline:
        lines.append(str(offer.deadline))
    return lines


def has_default(session: Session, task_id: str) -> bool:
    """Return whether the task will go on even if nobody answers."""
    question = pending_question(session, task_id)
    return bool(question and question.offer.default)


def with_commands(session: Session, task_id: str, kanban: str) -> str | None:
    """Return the task's question and the commands that answer it, for when nobody is at the terminal."""
    question = pending_question(session, task_id)
    if not question:
        return None
    commands = question.offer.commands(task_id, kanban)
    if question.offer.actions or question.offer.choices:
        return f"{_wording(question)}\n{commands}"
    return f"{_wording(question)}\nTo answer: {commands}"


def _wording(question: PendingQuestion) -> str:
    task = question.task
    name = f"{task.id} ({line(task.title, 80)})"
    if task.status is Status.BLOCKED:
        verb = "asks" if task.block_kind is BlockKind.QUESTION else "has stopped"
        return f"{name} {verb}: {task.block_reason}"
    lines = [f"{name} waits for your review: {question.summary or 'it handed nothing over.'}"]
    if task.review_note:
        lines.append(task.review_note)
    if question.offer.work:
        lines.append(f"The work: {question.offer.work}")
    return "\n".join(lines)


def _read(prompt: str, until: float | None) -> str | None:
    """Return what is typed or pasted at the prompt, or None if the input has ended. Raise TimeoutError at `until`."""
    typed_ahead = _has_input()  # lines that were there before the prompt are one answer each
    typed = ""
    while not typed.strip():
        print(prompt, end=": ", file=sys.stderr, flush=True)
        if until and not _has_input(max(until - clock.now(), 0)):
            raise TimeoutError
        typed = sys.stdin.readline()
        if not typed:
            return None
        if not typed_ahead:
            typed += _rest_of_paste()
    return typed.strip()


def _rest_of_paste() -> str:
    pasted = ""
    while _has_input():
        more = sys.stdin.readline()
        if not more:
            break
        pasted += more
    return pasted


def _has_input(within: float = 0) -> bool:
    readable, _, _ = select([sys.stdin], [], [], within)
    return bool(readable)
