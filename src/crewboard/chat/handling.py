"""Acting on stored messages, in order for each chat.

A message's effect commits together with its reply, or with a place kept for it, keyed by the message. So a message
that is handled again after a crash finds its reply, and does nothing.
"""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crewboard.board import events, inbox, notices, tasks
from crewboard.board.connection import Tx
from crewboard.board.inbox import Thread
from crewboard.board.notices import Notice
from crewboard.chat import commands, turns, typed
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.ops import cards, cron, onboarding, parsing, reading, reviewing, steering
from crewboard.ops.planning import Planned
from crewboard.ops.session import Session
from crewboard.profiles import starters
from crewboard.wording.results import render

logger = logging.getLogger(__name__)
_LOOK_AGAIN = 1.0
_COMMAND_WAIT, _TEXT_WAIT = 10, 300  # how long a message waits for the turn before it; `cancel` must get through
_REPLY_WAIT = 20
_UNTOLD = "Your command was taken, but its reply is late or lost. /kanban list shows the board."
_PLANNING = ("run", "specify", "decompose")  # their result names the cards to subscribe to, so they commit with it
_WAITING = (Status.BLOCKED, Status.REVIEW)
_APPROVALS = {"approve", "approved", "accept", "lgtm", "批准", "通过", "同意"}


def drain(first: Session, address: Address) -> float | None:
    """Handle the chat's waiting messages. Returns the seconds until it should be tried again, if it should."""
    while True:
        with first.read() as tx:
            message, thread = inbox.next_from(tx, address), inbox.thread(tx, address)
        if not message:
            return None
        if _turn_is_open(first, thread, _COMMAND_WAIT if message.text.lstrip()[:1] in "/／" else _TEXT_WAIT):
            return _LOOK_AGAIN
        try:
            _Handler(first, message, thread).handle()
        except Exception as error:  # one message must not stop its chat for ever
            if not isinstance(error, CrewboardError):
                logger.exception("A message from %s could not be handled", address)
            words = str(error) if isinstance(error, CrewboardError) else "That failed. The gateway's log says why."
            with first.write() as tx:
                if not notices.was_said(tx, _key(message)):
                    notices.say(tx, address, first.current.mask(words), key=_key(message))
        with first.write() as tx:
            inbox.mark_handled(tx, message)


def _key(message: Incoming) -> str:
    return f"{message.address.platform}:{message.key}"


def _turn_is_open(first: Session, thread: Thread, patience: float) -> bool:
    board, _, task_id = (thread.turn or "").partition("/")
    if not task_id:
        return False
    with suppress(CrewboardError), first.on(board) as session:
        task = reading.show(session, task_id).task
        with session.read() as tx:
            working = task.status is Status.RUNNING or task.waiting == reading.ABOUT_TO_START
            return working and tx.now - task.created_at < patience
    return False


class _Handler:
    def __init__(self, first: Session, message: Incoming, thread: Thread) -> None:
        self._first, self._message, self._thread, self._to = first, message, thread, message.address
        self._call: parsing.Call | None = None
        self._answered: Notice | None = None
        self._acted, self._made = False, list[str]()

    def handle(self) -> None:
        words = (
            ["help"] if self._message.text.strip().lower() in ("/start", "/help") else typed.command(self._message.text)
        )
        if words and words[0].lower() == "here":
            return self._say(commands.here(self._first, words[1:], self._to, self._thread))
        if not self._message.text.strip():
            return self._say("I can read only text. Send it as a message.")
        board = self._thread.board or self._first.home.chosen_board()
        if words is None:
            board = self._find_answered() or board
        elif isinstance(request := parsing.parse(words), parsing.Help):
            return self._say(commands.help_text(request))
        else:
            self._call, board = request, request.board or board
        name = f"{self._message.user_name} ({self._to.platform})"[:200]
        with Session(board, home=self._first.home, name=name) as session:
            if self._call and self._call.verb.reads:
                return self._say(commands.obey(session, self._call, self._to, self._thread)[0], session)
            return self._change(session)

    def _say(self, text: str, session: Session | None = None) -> None:
        with (session or self._first).write() as tx:
            if not notices.was_said(tx, _key(self._message)):
                notices.say(tx, self._to, text, key=_key(self._message))

    def _find_answered(self) -> str | None:
        """The board of the notice that the message replies to."""
        if self._message.reply_to == self._to.thread_id and (board := self._find_open_question()):
            return board
        for board in self._first.catalog.names() if self._message.reply_to else ():
            with suppress(CrewboardError), self._first.on(board) as session, session.read() as tx:
                if found := notices.answered_by(tx, self._to, self._message.reply_to or ""):
                    self._answered = found
                    return board
        return None

    def _find_open_question(self) -> str | None:
        """In a Feishu topic every message replies to the first, so it is taken to answer what was just asked there."""
        for board in self._first.catalog.names():
            with suppress(CrewboardError), self._first.on(board) as session, session.read() as tx:
                for notice in notices.latest_for(tx, self._to, 1):
                    asks = notice.kind in ("question", "stopped", "review")
                    if asks and notice.task_id and tasks.get(tx, notice.task_id).status in _WAITING:
                        self._answered = notice
                        return board
        return None

    def _change(self, session: Session) -> None:
        with session.read() as tx:
            if notices.was_said(tx, _key(self._message)):
                return
        session.around_write = self._receipt
        if self._call and self._call.verb.name not in _PLANNING:
            self._command(session, self._call)
            return
        with session.write() as tx:
            text, result = self._act(session, tx)
            for task in result.tasks if isinstance(result, Planned) else ():
                if not task.part_of:
                    notices.subscribe(tx, task.id, self._to)
            self._reply(session, text, result)
        if isinstance(result, Task) and result.chat and result.id in self._made:
            self._note_turn(session, result)

    def _command(self, session: Session, call: parsing.Call) -> None:
        """A verb may run git or end processes between its writes, so no lock is held around it."""
        try:
            text, result = commands.obey(session, call, self._to, self._thread)
        except CrewboardError as error:
            if not self._acted:
                raise
            text, result = session.current.mask(str(error)), None
        self._reply(session, text, result)

    def _reply(self, session: Session, text: str, result: object) -> None:
        with session.write() as tx:
            notices.reply(tx, self._to, text, _key(self._message), result.id if isinstance(result, Task) else None)

    @contextmanager
    def _receipt(self, tx: Tx) -> Iterator[None]:
        """Mark the message as acted on, and subscribe its chat, in the very transaction that changes the board."""
        key, before = _key(self._message), events.latest_id(tx)
        if not self._acted and notices.was_said(tx, key):
            raise Conflict("Another host has handled this message.")
        yield
        happened = events.since(tx, before, 10**6)
        made = [event.task_id for event in happened if event.kind == "created" and event.task_id]
        for task in tasks.several(tx, made):
            if not task.part_of:
                notices.subscribe(tx, task.id, self._to)
        self._made += made
        if (happened or tx.stopped) and not notices.was_said(tx, key):
            notices.reserve(tx, self._to, _UNTOLD, key, _REPLY_WAIT)
        self._acted = notices.was_said(tx, key)

    def _act(self, session: Session, tx: Tx) -> tuple[str, object]:
        if self._call:
            return commands.obey(session, self._call, self._to, self._thread)
        text = self._message.text.strip()
        if task := cron.go(session, self._to, text, self._answered):
            return f"Started {task.id}: {task.title}", task
        if asked := self._asked(session, tx):
            return _answer(session, asked, text)
        if mention := typed.mention(text):
            role, brief = mention
            notes = onboarding.prepare(session, role) if role in starters.NAMES else []
            title, shared = turns.title(session, brief), self._thread.workspace
            workspace = f"dir:{shared}" if shared else "scratch"
            task = cards.create(
                session, title, body="" if title == brief else brief, assignee=role, workspace=workspace
            )
            return "\n".join([*notes, "".join(render("create", task)).strip()]), task
        task, notes = turns.start(
            self._first if self._first.board != session.board else session, session, self._message
        )
        return "\n".join(notes), task

    def _asked(self, session: Session, tx: Tx) -> Task | None:
        """The card that the message speaks to: the one that it replies to, or a turn that has just asked back."""
        notice = self._answered or next(iter(notices.latest_for(tx, self._to, 1)), None)
        if not notice or not notice.task_id:
            return None
        task = tasks.get(tx, notice.task_id)
        if not self._answered:
            return task if task.chat and notice.kind == "question" and task.status is Status.BLOCKED else None
        return None if task.ending and notice.kind not in ("question", "stopped", "review") else task

    def _note_turn(self, session: Session, task: Task) -> None:
        self._thread.turn = f"{session.board}/{task.id}"
        with self._first.write() as tx:
            inbox.tie(tx, self._to, self._thread)
        why = reading.why(session, task.id)
        if why.status is Status.READY and why.reason != reading.ABOUT_TO_START:
            with session.write() as tx:
                notices.post(tx, self._to, "paused", task.id, {"title": task.title, "text": why.reason})


def _answer(session: Session, task: Task, text: str) -> tuple[str, Task]:
    word = unicodedata.normalize("NFKC", text).lower().strip(" .!。\"'“”")
    if task.status is Status.REVIEW and word in _APPROVALS:
        return f"Approved {task.id}.", reviewing.approve(session, task.id)
    if task.status is Status.REVIEW:
        return f"Sent {task.id} back with your feedback.", reviewing.request_changes(session, task.id, text)
    if task.status is Status.BLOCKED:
        return f"Answered. {task.id} goes on.", steering.answer(session, task.id, text)
    cards.comment(session, task.id, text)
    return f"{task.id} is {task.status} and waits for no answer, so that was added as a comment.", task
