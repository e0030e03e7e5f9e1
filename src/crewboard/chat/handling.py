"""Acting on stored messages, in order for each chat."""

import logging
from contextlib import suppress
from functools import partial

from crewboard.access.session import Session
from crewboard.board import inbox, notices
from crewboard.board.connection import Tx
from crewboard.board.inbox import Thread
from crewboard.board.notices import Notice
from crewboard.calls import parser
from crewboard.chat import answers, commands, tokenizer, turns
from crewboard.chat.receipts import Receipt
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import Status, TaskKind
from crewboard.profiles import profile, starters
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import PLAIN
from crewboard.runs.stopping import StoppingSession
from crewboard.services import explanations
from crewboard.services.approvals import OnDisk
from crewboard.verbs import listing, schedules
from crewboard.verbs.goals import Planned

logger = logging.getLogger(__name__)
_LOOK_AGAIN, _AFTER_SEND = 1.0, 0.1
_LOOK_AHEAD = 20
_COMMAND_WAIT, _TEXT_WAIT = 10, 300  # how long a message waits for the turn before it; `cancel` must get through
_UNDER_WAY = (Status.TODO, Status.READY, Status.RUNNING)
_PLANNING = ("run", "specify", "decompose")  # their result names the cards to subscribe to, so they commit with it


def drain(first: Session, address: Address) -> float | None:
    """Handle the chat's waiting messages. Returns the seconds until it should be tried again, if it should."""
    while True:
        with first.read() as tx:
            waiting, thread = inbox.waiting_from(tx, address, _LOOK_AHEAD), inbox.thread(tx, address)
        if not waiting:
            return None
        if not (message := _next(first, thread, waiting)):
            return _LOOK_AGAIN
        try:
            _Handler(first, message, thread).handle()
        except answers.StillSending:
            return _AFTER_SEND
        except Exception as error:  # one message must not stop its chat for ever
            if not isinstance(error, CrewboardError):
                logger.exception("A message from %s could not be handled", address)
            words = str(error) if isinstance(error, CrewboardError) else "That failed. The gateway's log says why."
            Receipt(message).say(first, first.current.mask(words))
        with first.write() as tx:
            inbox.mark_handled(tx, message)


def _next(first: Session, thread: Thread, waiting: list[Incoming]) -> Incoming | None:
    """A command passes the sentences that wait for a turn: it may be the `resume` or `cancel` that ends their wait."""
    turn, age = _last_turn(first, thread)
    if not turn or turn.status not in _UNDER_WAY or turn.awaiting or age >= _TEXT_WAIT:
        return waiting[0]
    if age < _COMMAND_WAIT and (turn.status is Status.RUNNING or turn.waiting == explanations.ABOUT_TO_START):
        return None
    return next((one for one in waiting if one.text.lstrip()[:1] in "/／"), None)


def _last_turn(first: Session, thread: Thread) -> tuple[Task | None, float]:
    """The card of the chat's latest turn, and its age."""
    board, _, task_id = (thread.turn or "").partition("/")
    if task_id:
        with suppress(CrewboardError), first.on(board) as session:
            with session.read() as tx:
                task = session.card(tx, task_id)
            explanations.Explainer(session)([task])
            return task, tx.now - task.created_at
    return None, 0


class _Handler:
    def __init__(self, first: Session, message: Incoming, thread: Thread) -> None:
        self._first, self._message, self._thread, self._to = first, message, thread, message.address
        self._call: parser.Call | None = None
        self._answered: Notice | None = None
        self._receipt = Receipt(message)

    def handle(self) -> None:
        text = self._message.text
        if text == tokenizer.WITHHELD:
            return self._receipt.say(self._first, commands.NO_SECRETS)
        words = ["help"] if text.strip().lower() in ("/start", "/help") else tokenizer.command(text)
        if words and commands.is_here(words):
            return self._receipt.say(self._first, commands.here(self._first, words, self._to, self._thread))
        if not text.strip():
            return self._receipt.say(self._first, "I can read only text. Send it as a message.")
        board = self._thread.board or self._first.home.chosen_board()
        if words is None:
            board, self._answered = self._aim(board)
        elif isinstance(request := parser.parse(words), parser.Help):
            return self._receipt.say(self._first, commands.help_text(request))
        else:
            self._call, board = request, request.board or board
        name = f"{self._message.user_name} ({self._to.platform})"[:200]
        with StoppingSession(board, home=self._first.home, name=name) as session:
            session.is_remote = True
            if self._call and self._call.verb.reads:
                return self._receipt.say(session, commands.obey(session, self._call, self._to, self._thread)[0])
            return self._change(session)

    def _aim(self, board: str) -> tuple[str, Notice | None]:
        """A sentence's board, and the notice that it replies to. `GO name` finds its schedule on any board."""
        its_board, notice = answers.replied_to(self._first, self._message) or (board, None)
        name = schedules.named_by_go(self._message.text)
        if name and (
            found := answers.on_any_board(
                self._first, lambda tx: schedules.asking(tx, self._to, name, notice) or self._receipt.exists(tx), board
            )
        ):
            return found[0], notice
        return its_board if notice and (notice.task_id or "schedule" in notice.content) else board, notice

    def _change(self, session: Session) -> None:
        with session.read() as tx:
            if self._receipt.exists(tx):
                return
        session.around_write = self._receipt.around_write
        if self._call and self._call.verb.name not in _PLANNING:
            self._command(session, self._call)
            return
        on_disk = None if self._call else answers.look(session, self._message, self._answered)
        with session.write() as tx:
            result = self._act(session, tx, on_disk)
        if isinstance(result, Task) and result.kind is TaskKind.CHAT_TURN and result.id in self._receipt.made:
            self._note_turn(session, result)

    def _command(self, session: Session, call: parser.Call) -> None:
        """A verb may run git or end processes between its writes, so no lock is held around it."""
        try:
            text, result = commands.obey(session, call, self._to, self._thread)
        except CrewboardError as error:
            if not self._receipt.acted:
                raise
            text, result = session.current.mask(str(error)), None
        self._receipt.reply(session, text, result)

    def _act(self, session: Session, tx: Tx, on_disk: OnDisk | None) -> object:
        """Do what the message says, and reply to it."""
        if self._call:
            text, result = commands.obey(session, self._call, self._to, self._thread)
            self._receipt.subscribe(tx, result.tasks if isinstance(result, Planned) else ())
            return self._reply(session, text, result)
        text = self._message.text.strip()
        knew_of = partial(answers.knew_of_ask, tx, self._message, self._answered)
        if task := schedules.go(session, self._to, text, self._answered, knew_of):
            return self._reply(session, f"Started {task.id}: {task.title}", task)
        roles = {*profile.names(session.home), *starters.NAMES}
        mention = tokenizer.mention(text, roles)
        for_a_role = mention and mention[0] in roles and not self._message.is_reply
        if not for_a_role and (asked := answers.addressee(tx, self._message, self._answered)):
            return self._answer(session, tx, *asked, on_disk)
        quoted = self._answered if self._message.is_reply or not for_a_role else None
        if mention:
            return self._reply(session, *self._assign(session, *mention, quoted))
        first = self._first if self._first.board != session.board else session
        task, notes = turns.start(first, session, self._message, quoted)
        return self._reply(session, "\n".join(notes), task)

    def _reply(self, session: Session, text: str, result: object) -> object:
        self._receipt.reply(session, text, result)
        return result

    def _answer(self, session: Session, tx: Tx, task: Task, notice: Notice, on_disk: OnDisk | None) -> Task:
        """A card that still waits offers its choices again: under the reply, or in a new notice if they are new."""
        response = answers.give(session, tx, task, notice, self._message.text.strip(), on_disk)
        if answers.is_news(tx, response, notice):
            self._receipt.reply(session, response.remark, task)
            notices.ask_again(tx, notice.to, response.task)
        else:
            self._receipt.reply(session, response.remark, task, response.offer)
        return task

    def _assign(self, session: Session, role: str, brief: str, quoted: Notice | None) -> tuple[str, Task]:
        task, notes = turns.assign(session, role, brief, quoted, self._thread.workspace)
        return "\n".join([*notes, *task_text.changed("Created", task, PLAIN)]), task

    def _note_turn(self, session: Session, task: Task) -> None:
        self._thread.turn = f"{session.board}/{task.id}"
        with self._first.write() as tx:
            inbox.tie(tx, self._to, self._thread)
        why = listing.why(session, task.id)
        if why.status is Status.READY and why.reason != explanations.ABOUT_TO_START:
            with session.write() as tx:
                notices.post(tx, self._to, "paused", task.id, {"title": task.title, "text": why.reason})
