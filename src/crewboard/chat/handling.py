"""Acting on stored messages, in order for each chat."""

import logging

from crewboard.access.remarks import remarks
from crewboard.access.session import Session
from crewboard.calls import parser
from crewboard.chat import commands, tokenizer, uploads
from crewboard.chat.downloads import Downloader, NotYet
from crewboard.domain.chat import Address, Incoming, Uploads
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.text import phrase
from crewboard.domain.translations import translated
from crewboard.profiles import profile, starters
from crewboard.runs.sessions import BoardSession
from crewboard.services import languages
from crewboard.services.chat import accounts, answers, inbox, sentences, tenants, waiting_files
from crewboard.services.chat.inbox import Thread
from crewboard.services.chat.receipts import Receipt
from crewboard.verbs import chat as chat_verbs

logger = logging.getLogger(__name__)
_WAIT_FOR_TURN = 1.0
_WAIT_FOR_SEND = 0.1
_WAIT_FOR_ALBUM = 0.3


def drain(
    first: Session, address: Address, downloader: Downloader | None = None, *, is_connected: bool = True
) -> float | None:
    """Handle the chat's waiting messages. Return the seconds until it should be tried again, if it should.

    `first` is on the default board, which holds the replies to messages that reach no board.
    An album waits until the platform is connected, as the rest of it may still be there.
    """
    while waiting := inbox.waiting(first, address):
        thread = inbox.thread(first, address)
        message = inbox.next_to_handle(first, thread, waiting)
        if not message:
            return _WAIT_FOR_TURN
        if message.album:
            if not (is_connected and waiting_files.join_album(first, message)):
                return _WAIT_FOR_ALBUM
            continue
        receipt = Receipt(message, languages.follow(first, message))
        try:
            with remarks() as receipt.remarks:
                _handle(first, receipt, thread, downloader)
        except NotYet as wait:
            return wait.seconds
        except answers.StillSending:
            return _WAIT_FOR_SEND
        except CrewboardError as error:
            receipt.say(first, first.current.mask(translated(error, receipt.language)))
        except Exception:  # one message must not stop its chat for ever
            logger.exception("A message from %s could not be handled", address)
            receipt.say(first, phrase("That failed. The gateway's log says why."))
        waiting_files.close(first, receipt.message, were_attached=receipt.gave_files)
    return None


def _handle(first: Session, receipt: Receipt, thread: Thread, downloader: Downloader | None) -> None:
    """Do what one message says, and reply to it."""
    message = receipt.message
    if message.text == tokenizer.WITHHELD:
        return receipt.say(first, commands.NO_SECRETS)
    if not message.text.strip() and not message.files:
        return receipt.say(first, phrase("I can read only text, files, photos and voice notes."))
    board = thread.board or accounts.writer_of(first, message).usual_board(first.home.chosen_board())
    words = commands.words_of(message.text)
    if words is None:
        return _handle_sentence(first, receipt, thread, board, downloader)
    if commands.is_here(words):
        with _session(first, message, first.board) as session:
            return receipt.say(session, commands.here(session, words, message.address))
    request = parser.parse(words)
    if isinstance(request, parser.Help):
        return receipt.say(first, commands.help_text(request, receipt.language))
    with _session(first, message, request.board or board) as session:
        if not commands.takes_files(request):
            return _handle_command(session, receipt, thread, request)
        with receipt.giving_files(session):
            if receipt.exists(session):
                return None
            uploads.collect(first, receipt)
            uploads.fetch(first, receipt, downloader)
            files = waiting_files.paths(first.home, receipt.message)
            return _handle_command(session, receipt, thread, request, files)


def _handle_sentence(
    first: Session, receipt: Receipt, thread: Thread, board: str, downloader: Downloader | None
) -> None:
    uploads.listen(first, receipt, downloader)
    message = receipt.message
    sentence = sentences.locate(first, receipt, thread, board)
    profiles = {*profile.names(first.home), *starters.NAMES}
    sentence.mention = tokenizer.mention(message.text.strip(), profiles)
    sentence.names_profile = bool(sentence.mention and sentence.mention[0] in profiles)
    with _session(first, message, sentence.board) as session, receipt.giving_files(session):
        if receipt.exists(session):
            return
        if not sentences.is_choice(session, sentence):
            uploads.collect(first, receipt)
        uploads.fetch(first, receipt, downloader)
        if not message.text and not message.is_reply:
            sentence.late_for = waiting_files.late_for(session, message)
        if not message.text and not sentences.addressed_task(session, sentence):
            receipt.say(session, "")
            return
        with session.hooked(receipt.around_write):
            chat_verbs.say(session, sentence)


def _handle_command(
    session: Session, receipt: Receipt, thread: Thread, call: parser.Call, files: Uploads | None = None
) -> None:
    """Run a verb and reply. It may run git or end processes between its writes, so no lock is held around it."""
    message = receipt.message
    if call.verb.reads:
        outcome = commands.run(session, call, message.address, thread, receipt.language)
        if outcome.files:
            return receipt.send_files(session, outcome.text, outcome.files.task_id, outcome.files.files)
        return receipt.say(session, outcome.text)
    if receipt.exists(session):
        return None
    try:
        with session.hooked(receipt.around_write):
            text, result = commands.run(session, call, message.address, thread, receipt.language, files)
    except CrewboardError as error:
        if not receipt.has_acted:
            raise
        return receipt.reply(session, session.current.mask(translated(error, receipt.language)), None)
    return receipt.reply(session, text, result.id if isinstance(result, Task) else None)


def _session(first: Session, message: Incoming, board: str) -> Session:
    """Open a session for the message's writer."""
    actor = accounts.writer_of(first, message).held_to(tenants.of_chat(first, message.address))
    return BoardSession(board, home=first.home, actor=actor)
