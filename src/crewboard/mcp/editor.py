"""What a person's editor is offered: planning and following work.

Its agent reads text that anyone may have written. So a verb opts in with `editor=`, and names its arguments one
by one. None may set a command, name a path, choose a model or budget, or sign off work.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from crewboard.access import audit
from crewboard.access.remarks import remarks
from crewboard.access.session import Session
from crewboard.agent import board_tools
from crewboard.agent.board_tools import BoardTool
from crewboard.calls import remote
from crewboard.calls.registry import load

OFFERS = [BoardTool(verb, verb.editor, remote.parameters(verb)) for _, verb in sorted(load().items()) if verb.editor]
INSTRUCTIONS = files(__package__).joinpath("editor.md").read_text(encoding="utf-8")


def call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    with remarks() as said:
        reply = _call(offer, session, arguments)
    return "\n\n".join([reply, *said])


def _call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    with audit.recording_refusal(session, offer.verb.name, arguments):
        offer.check(session, arguments)
    result = remote.call(offer.verb, session, arguments)
    if offer.declared.replies_in_json:
        return board_tools.reply(iter(result) if isinstance(result, list) else result, session.settings.timezone)
    return offer.verb.as_message(result)
