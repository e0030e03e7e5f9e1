"""The verb with which a chat's turn has the board itself tell that chat how things stand."""

from collections import Counter

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import notices, people, tasks
from crewboard.board.queries import overview
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.errors import Forbidden
from crewboard.domain.translations import translated
from crewboard.rendering import chat_status
from crewboard.rendering import tasks as task_text
from crewboard.services import languages
from crewboard.services.chat import tenants
from crewboard.services.explanations import Explainer

_UNFINISHED = 30
_FINISHED = 5


@verb("chat status", permission=Permission.RESPOND, for_runs=True, section=None, surfaces={Surface.TOOL})
def send_status(session: Session) -> str:
    """Have the board send this chat its unfinished and latest finished cards. Use it when asked how things stand.

    It covers every client that the person may see, which your own list does not. You are told only the counts.
    """
    with session.read() as tx:
        turn = session.card(tx, None)
        chat = notices.chat_of_turn(tx, turn)
    if not chat:
        raise Forbidden("This card answers no chat. Look with kanban_list.")
    tenant = turn.tenant if _is_held(session, turn.created_by) else tenants.of_chat(session, chat)
    language = languages.of_chat(session, chat)
    with session.read() as tx:
        counts = Counter(overview.unfinished_counts(tx, tenant, turn.id))
        unfinished = tasks.several(tx, overview.unfinished(tx, tenant, turn.id, _UNFINISHED))
        finished = tasks.several(tx, overview.finished(tx, tenant, _FINISHED))
    Explainer(session)(unfinished)
    text = chat_status.of_board(unfinished, counts.total(), finished)
    with session.write() as tx:
        notices.say(tx, chat, translated(text, language))  # about no one card, so no model is ever shown it
    return f"The list has been sent to the chat, so add at most a sentence. Unfinished: {task_text.counts(counts)}."


def _is_held(session: Session, name: str) -> bool:
    with session.home_read() as tx:
        person = people.named(tx, name)
    return bool(person and person.tenants)
