"""What a person's editor is offered: planning and following work.

Its agent reads text that anyone may have written. So verbs and arguments are named one by one, and none of them
sets a command, names a path, chooses a model or budget, or signs off work.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from crewboard.access.remarks import remarks
from crewboard.access.session import Session
from crewboard.agent import board_tools
from crewboard.agent.board_tools import BoardTool
from crewboard.board import offers
from crewboard.calls import remote
from crewboard.calls.registry import load
from crewboard.domain.errors import Forbidden
from crewboard.verbs import responses

OFFERS = [BoardTool(verb, verb.editor) for _, verb in sorted(load().items()) if verb.editor]
INSTRUCTIONS = files(__package__).joinpath("editor.md").read_text(encoding="utf-8")


def call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    with remarks() as said:
        reply = _call(offer, session, arguments)
    return "\n\n".join([reply, *said])


def _call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    if offer.verb.name == "answer":
        return offer.verb.as_message(_answer(session, arguments["task_id"], arguments["text"]))
    offer.check(session, arguments)
    result = remote.call(offer.verb, session, arguments)
    if offer.declared.replies_in_json:
        return board_tools.reply(iter(result) if isinstance(result, list) else result)
    return offer.verb.as_message(result)


def _answer(session: Session, task_id: str, text: str) -> object:
    """Answer a worker's question. Spending more, approving and permitting are a person's to choose."""
    with session.write() as tx:
        task = session.card(tx, task_id)
        asked = offers.of(tx, task)
        if asked and asked.actions:
            raise Forbidden(f"Only a person may choose for {task.id}. Ask them to run:\n{asked.commands(task.id)}")
        return responses.answer(session, task.id, text)
