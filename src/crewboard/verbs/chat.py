"""Verbs that only chat has. The one named `chat NAME` stands in for a command NAME that chat does not offer."""

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import chat_contexts, notices, tasks
from crewboard.board.connection import Tx
from crewboard.board.schedules import Schedule
from crewboard.calls.parameters import Attachments
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.chat import Address
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.records import Task
from crewboard.domain.states import Status, TaskKind
from crewboard.domain.text import joined, one_line, phrase, some
from crewboard.domain.translations import into
from crewboard.profiles import starters
from crewboard.rendering import chat_history
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style
from crewboard.services import attachments, input_limits, onboarding, task_creation
from crewboard.services.approvals import OnDisk
from crewboard.services.attachments import Staged
from crewboard.services.chat import answers, bindings, go, history, inbox, sentences, tenants, waiting_files
from crewboard.services.chat.inbox import Thread
from crewboard.services.chat.sentences import Sentence
from crewboard.settings.masks import Masker
from crewboard.verbs import goals, listing

_TITLE_CHARS = 200
_CHAT_ONLY = frozenset({Surface.CHAT})


@verb("chat run", permission=Permission.WORK, section=None, surfaces=_CHAT_ONLY)
def put_goal(
    session: Session,
    goal: str = "",
    *,
    budget: str | None = None,
    tenant: str | None = None,
    project: str | None = None,
    model: str | None = None,
    attach: Attachments = (),
) -> goals.Planned:
    """Give a goal to the orchestrator, without waiting for the result.

    Args:
        goal: What is wanted.
        budget: The most that it may spend.
        tenant: The tenant that it is for.
        project: The project to work on.
        model: The model that plans it.
        attach: The files that came with the message.
    """
    return goals.put_goal(session, goal, budget=budget, tenant=tenant, project=project, model=model, attach=attach)


@verb("chat here", permission=Permission.WORK, minds_tenants=True, section=None, surfaces=_CHAT_ONLY)
def tie(
    session: Session,
    platform: str,
    chat_id: str,
    thread_id: str,
    *,
    board: str | None,
    workspace: str | None,
    tenant: str | None,
) -> Thread:
    """Tie a chat to a board, a shared folder and a tenant.

    Args:
        platform: The chat's platform.
        chat_id: The chat.
        thread_id: Its thread, or "".
        board: The board. Otherwise it stays as it is.
        workspace: dir:PATH, or scratch for no shared folder.
        tenant: The tenant, or "" for none. Otherwise it stays as it is.
    """
    session.actor.require("admin")  # it names a folder, and decides whose notices the chat gets
    address = Address(platform, chat_id, thread_id)
    thread = bindings.changed(session, address, board, workspace)
    with session.home_write():
        if tenant is not None:
            tenants.tie(session, address, tenant.strip())
        inbox.tie(session, address, thread)
    return thread


@verb("chat say", permission=Permission.RESPOND, minds_tenants=True, section=None, surfaces=_CHAT_ONLY)
def say(session: Session, sentence: Sentence) -> Task:
    """Act on a message that is no command, and reply to it in the same transaction.

    It is a GO to a schedule, an answer to a notice, work for a profile, or else a turn of the orchestrator.

    Args:
        sentence: The message, with the notice that it replies to.
    """
    on_disk = answers.read_disk(session, sentence.message, sentence.replied_to)
    mask = history.webhook_mask(session)
    paths = waiting_files.paths(session.home, sentence.message)
    if paths:
        session.actor.require("member")
    addressed = sentences.addressed_task(session, sentence) if paths else None
    with attachments.stage(session, paths, addressed) as files, session.write() as tx:
        task = None if paths else _start_schedule(session, tx, sentence)
        task = task or _answer(session, tx, sentence, on_disk)
        if addressed and not task:  # the files answer nothing
            task = tasks.get(tx, addressed)
            sentence.receipt.reply(session, "", task.id)
        if task:
            files.attach(tx, task)
            return task
        session.actor.require("member")
        if sentence.mention:
            return _assign(session, tx, sentence, mask, files, *sentence.mention)
        task = _start_turn(session, tx, sentence, mask, files)
    sentence.thread.turn = f"{session.board}/{task.id}"
    inbox.tie(session, sentence.message.address, sentence.thread)
    _tell_of_delay(session, sentence, task)
    return task


def _start_schedule(session: Session, tx: Tx, sentence: Sentence) -> Task | None:
    """Start a schedule's work, if the sentence is a GO to its ask."""
    message = sentence.message

    def knew_of(schedule: Schedule) -> bool:
        return session.actor.sees(schedule.tenant) and answers.knew_of_ask(tx, message, sentence.replied_to, schedule)

    task = go.start(session, message.address, message.text.strip(), sentence.replied_to, knew_of)
    if task:
        sentence.receipt.reply(session, phrase("Started {task}: {title}", task=task.id, title=task.title), task.id)
    return task


def _answer(session: Session, tx: Tx, sentence: Sentence, on_disk: OnDisk | None) -> Task | None:
    """Give the sentence to the task whose notice it answers, if there is one.

    A task that still waits offers its choices again: under the reply, or in a new notice if they are new.
    """
    asked = sentences.addressee(session, tx, sentence)
    if not asked:
        return None
    task, notice = asked
    names = some([file.name for file in sentence.message.files])
    words = sentence.message.text.strip() or f"See the attached {names}"
    response = answers.give(session, tx, task, notice, words, on_disk)
    if answers.is_news(tx, response, notice):
        sentence.receipt.reply(session, response.remark, task.id)
        notices.ask_again(tx, notice.to, response.task)
    else:
        sentence.receipt.reply(session, response.remark, task.id, response.offer)
    return task


def _assign(
    session: Session, tx: Tx, sentence: Sentence, mask: Masker, files: Staged, profile: str, brief: str
) -> Task:
    """Create the task for "@profile brief"."""
    notes = onboarding.prepare(session, profile) if profile in starters.NAMES else []
    quotation = _quotation(session, tx, sentence)
    if quotation.is_left_out:
        notes.append(chat_history.NOT_QUOTED)
    title = _title(session, brief)
    body = "" if title == brief else brief
    body = f"{body}\n\n{chat_history.quoted(quotation, mask)}".strip()
    shared = sentence.thread.workspace
    workspace = f"dir:{shared}" if shared and not quotation.tenant and session.actor.has("admin") else "scratch"
    options = {"body": body, "assignee": profile, "workspace": workspace}
    task = _create(session, title, options, quotation, files)
    created = task_text.changed(phrase("Created"), task, Style(translate=into(sentence.receipt.language)))
    sentence.receipt.reply(session, joined("\n", [*notes, *created]), task.id)
    return task


def _start_turn(session: Session, tx: Tx, sentence: Sentence, mask: Masker, files: Staged) -> Task:
    """Create the orchestrator's task for a message. As a task, a turn has a run's limits, log and recovery."""
    message = sentence.message
    input_limits.text(session.settings, "message", message.text)
    notes = onboarding.prepare(session, starters.ORCHESTRATOR)
    quotation = _quotation(session, tx, sentence)
    earlier = history.earlier(session, tx, message.address, quotation.tenant)
    title = _title(session, message.text)
    options = {"body": message.text, "assignee": starters.ORCHESTRATOR}
    task = _create(session, title, options, quotation, files)
    tasks.update(tx, task, kind=TaskKind.CHAT_TURN, chat=str(message.address), priority=tasks.FIRST)
    chat_contexts.keep(tx, task.id, chat_history.turn_context(message.user_name, quotation, earlier, mask))
    sentence.receipt.reply(session, joined("\n", notes), task.id)
    return task


def _create(session: Session, title: str, options: dict[str, str], quotation: history.Quotation, files: Staged) -> Task:
    """Create a message's task. It follows up the task whose notice is quoted, for the same tenant."""
    spec = task_creation.parse(session, title, {**options, "tenant": quotation.tenant})
    spec.task.follows = quotation.notice.task_id if quotation.notice else None
    return task_creation.create(session, spec, files)


def _tell_of_delay(session: Session, sentence: Sentence, turn: Task) -> None:
    """Tell the chat why its turn cannot start, if it cannot."""
    why = listing.why(session, turn.id)
    if why.status is Status.READY and why.cause.code is not Code.ABOUT_TO_START:
        with session.write() as tx:
            notices.post(
                tx,
                sentence.message.address,
                NoticeKind.PAUSED,
                turn.id,
                {"title": turn.title, "text": why.reason, "cause": why.cause},
            )


def _quotation(session: Session, tx: Tx, sentence: Sentence) -> history.Quotation:
    """Return what the sentence quotes, with the tenant that it is for: the chat's, or else that of what it quotes."""
    quotation = history.quotation(tx, None if sentence.is_new_work else sentence.replied_to)
    if session.actor.sees(quotation.tenant):
        return quotation
    return history.Quotation(tenant=session.actor.tenant, is_left_out=bool(quotation.notice or quotation.is_left_out))


def _title(session: Session, text: str) -> str:
    line = text.strip().partition("\n")[0].strip()
    limit = min(_TITLE_CHARS, session.settings.title_chars)
    return line if len(line) <= limit else one_line(line, limit)
