"""What a person's editor is offered: planning and following work.

Its agent reads text that anyone may have written. So verbs and arguments are named one by one, and none of them
sets a command, names a path, chooses a model or budget, or signs off work.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from crewboard.access.session import Session
from crewboard.agent import board_tools
from crewboard.agent.board_tools import BoardTool
from crewboard.board import offers
from crewboard.calls import masking, remote
from crewboard.calls.all_verbs import VERBS
from crewboard.domain.errors import Forbidden
from crewboard.rendering.results import as_message
from crewboard.verbs import responses, workflows

_SHOWN = {
    "create": "title body assignee parents quorum cancel_rest reviewer priority tenant triage at workspace skills "
    "idempotency_key",
    "workflow": "text values tenant idempotency_key dry_run",
    "edit": "task_id title body priority",
    "assign": "task_id profile_name",
    "link": "parent_id child_id",
    "unlink": "parent_id child_id",
    "comment": "task_id body",
    "specify": "task_id",
    "decompose": "task_id",
    "promote": "task_id",
    "answer": "task_id text",
    "block": "task_id reason",
    "cancel": "task_ids reason",
    "list": "assignee status tenant search archived sort limit offset",
    "show": "task_id",
    "why": "task_id",
    "graph": "task_id",
    "log": "task_id tail run",
    "wait": "task_ids timeout",
    "stats": "",
    "profiles list": "",
}
_CARD_OPTIONS = frozenset(_SHOWN["create"].split())
OFFERS = [BoardTool(VERBS[name], shown.split()) for name, shown in _SHOWN.items()]
INSTRUCTIONS = files(__package__).joinpath("editor.md").read_text(encoding="utf-8")


def call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    with masking.remarks() as remarks:
        reply = _call(offer, session, arguments)
    return "\n\n".join([reply, *remarks])


def _call(offer: BoardTool, session: Session, arguments: Mapping[str, Any]) -> str:
    if offer.verb.name == "create":
        _confine(arguments)
    elif offer.verb.name == "answer":
        return _answer(session, arguments["task_id"], arguments["text"])
    elif offer.verb.name == "workflow":
        assembly = workflows.assemble(session, arguments["text"], arguments.get("values", ()))
        for step in (assembly.root, *assembly.steps):
            for card in step.cards:
                _confine(card)
    name, result = offer.verb.name, remote.call(offer.verb, session, arguments)
    if name in ("create", "show", "list"):
        return board_tools.reply(iter(result) if name == "list" else result)
    return as_message(name, result)


def _answer(session: Session, task_id: str, text: str) -> str:
    """Answer a worker's question. Spending more, approving and permitting are a person's to choose."""
    with session.write() as tx:
        task = session.card(tx, task_id)
        asked = offers.of(tx, task)
        if asked and asked.actions:
            raise Forbidden(f"Only a person may choose for {task.id}. Ask them to run:\n{asked.commands(task.id)}")
        return as_message("answer", responses.answer(session, task.id, text))


def _confine(card: Mapping[str, Any]) -> None:
    if beyond := sorted(card.keys() - _CARD_OPTIONS):
        raise Forbidden(f'Only a person may set "{beyond[0]}". Leave it out, or ask them to use `kanban run -f FILE`.')
    if ":" in card.get("workspace", ""):
        raise Forbidden(
            'Over MCP a workspace is "scratch", or "worktree" for the repository that the server was started in. '
            "A person can name a path: kanban create --workspace dir:PATH"
        )
