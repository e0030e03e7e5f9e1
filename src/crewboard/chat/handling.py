"""Acting on stored messages, in order for each chat."""

import logging

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls import parser
from crewboard.chat import commands, tokenizer
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.profiles import profile, starters
from crewboard.runs.sessions import BoardSession
from crewboard.services.chat import answers, inbox, sentences
from crewboard.services.chat.inbox import Thread
from crewboard.services.chat.receipts import Receipt
from crewboard.verbs import chat as chat_verbs

logger = logging.getLogger(__name__)
_WAIT_FOR_TURN = 1.0
_WAIT_FOR_SEND = 0.1
_NAME_CHARS = 200


def drain(first: Session, address: Address) -> float | None:
    """Handle the chat's waiting messages. Return the seconds until it should be tried again, if it should.

    `first` is on the default board, which holds the replies to messages that reach no board.
    """
    while waiting := inbox.waiting(first, address):
        thread = inbox.thread(first, address)
        message = inbox.next_to_handle(first, thread, waiting)
        if not message:
            return _WAIT_FOR_TURN
        try:
            _handle(first, message, thread)
        except answers.StillSending:
            return _WAIT_FOR_SEND
        except CrewboardError as error:
            Receipt(message).say(first, first.current.mask(str(error)))
        except Exception:  # one message must not stop its chat for ever
            logger.exception("A message from %s could not be handled", address)
            Receipt(message).say(first, "That failed. The gateway's log says why.")
        inbox.mark_handled(first, message)
    return None


def _handle(first: Session, message: Incoming, thread: Thread) -> None:
    """Do what one message says, and reply to it."""
    receipt = Receipt(message)
    if message.text == tokenizer.WITHHELD:
        return receipt.say(first, commands.NO_SECRETS)
    if not message.text.strip():
        return receipt.say(first, "I can read only text. Send it as a message.")
    board = thread.board or first.home.chosen_board()
    words = commands.words_of(message.text)
    if words is None:
        return _handle_sentence(first, message, thread, board)
    if commands.is_here(words):
        with _session(first, message, first.board) as session:
            return receipt.say(session, commands.here(session, words, message.address))
    request = parser.parse(words)
    if isinstance(request, parser.Help):
        return receipt.say(first, commands.help_text(request))
    with _session(first, message, request.board or board) as session:
        return _handle_command(session, message, thread, request)


def _handle_sentence(first: Session, message: Incoming, thread: Thread, board: str) -> None:
    sentence = sentences.locate(first, message, thread, board)
    profiles = {*profile.names(first.home), *starters.NAMES}
    sentence.mention = tokenizer.mention(message.text.strip(), profiles)
    sentence.names_profile = bool(sentence.mention and sentence.mention[0] in profiles)
    with _session(first, message, sentence.board) as session:
        if sentence.receipt.exists(session):
            return
        with session.hooked(sentence.receipt.around_write):
            chat_verbs.say(session, sentence)


def _handle_command(session: Session, message: Incoming, thread: Thread, call: parser.Call) -> None:
    """Run a verb and reply. It may run git or end processes between its writes, so no lock is held around it."""
    receipt = Receipt(message)
    if call.verb.reads:
        return receipt.say(session, commands.run(session, call, message.address, thread).text)
    if receipt.exists(session):
        return None
    try:
        with session.hooked(receipt.around_write):
            text, result = commands.run(session, call, message.address, thread)
    except CrewboardError as error:
        if not receipt.has_acted:
            raise
        return receipt.reply(session, session.current.mask(str(error)), None)
    return receipt.reply(session, text, result.id if isinstance(result, Task) else None)


def _session(first: Session, message: Incoming, board: str) -> Session:
    """Open a session for the message's writer."""
    name = f"{message.user_name} ({message.address.platform})"[:_NAME_CHARS]
    return BoardSession(board, home=first.home, actor=Actor.person(Surface.CHAT, name))
