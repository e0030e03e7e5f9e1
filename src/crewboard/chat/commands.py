"""`/kanban VERB …`: the command line's verbs, less those that administer the host."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import inbox
from crewboard.board.inbox import Thread
from crewboard.calls import manual, remote
from crewboard.calls.parser import Call, Help, Usage
from crewboard.calls.verb import Verb
from crewboard.domain.chat import Address
from crewboard.domain.errors import Forbidden
from crewboard.domain.serialization import plain
from crewboard.domain.text import clip
from crewboard.verbs import goals
from crewboard.workspaces import folders

_LISTED = 30
_REPLY_CHARS = 20_000  # some five messages; the graph of a large board would be hundreds
_LOCAL_ARGUMENTS = ("artifacts", "file")
_HERE = "/kanban here [--board BOARD] [--workspace dir:PATH] ties this chat to a board and a shared folder."
NO_SECRETS = (
    "Settings and keys are set only at the host's command line. Your message was not kept here. "
    "If it held a key, delete it from this chat."
)
_WELCOME = (
    "Write what you want done, or ask about the board.\n"
    "@ROLE and a task makes a card for that role.\n"
    "Reply to a question to answer it.\n"
    f"{_HERE}\n"
    "/kanban VERB runs a command, and /kanban help VERB explains it:"
)


def is_offered(verb: Verb) -> bool:
    return verb.is_listed_on(Surface.CHAT)


def help_text(request: Help) -> str:
    if request.topic:
        return manual.help_text(request.topic).replace("kanban ", "/kanban ")
    lines = [
        f"{title}: {', '.join(words)}"
        for title, groups in manual.sections().items()
        if (words := [word for word, verbs in groups.items() if any(map(is_offered, verbs))])
    ]
    return "\n".join([_WELCOME, "", *lines])


def obey(session: Session, call: Call, address: Address, thread: Thread) -> tuple[str, object]:
    """The reply, and the verb's result."""
    verb, given = call.verb, dict(call.arguments)
    if any(given.get(name) for name in _LOCAL_ARGUMENTS):
        raise Forbidden("A command from chat cannot name the host's files.")
    if verb.name == "run" and given.keys() <= {"goal", "budget", "tenant", "model"}:
        planned = goals.put_goal(session, given.pop("goal", ""), **given)
        return str(planned), planned
    if not is_offered(verb):
        raise Forbidden(f'"{verb.name}" works only at the host\'s command line. /kanban help lists what works here.')
    takes = {parameter.name for parameter in verb.parameters}
    if "chat_id" in takes and not given.keys() & {"platform", "chat_id"}:
        given = address._asdict() | given
    # A folder that the whole chat shares would show one tenant's files to the next card.
    if "workspace" in takes and thread.workspace and session.board == thread.board and not given.get("tenant"):
        given.setdefault("workspace", f"dir:{thread.workspace}")
    if "limit" in takes:
        given.setdefault("limit", _LISTED)
    result = _without_tokens(remote.call(verb, session, given))
    if call.json:
        return _bounded(json.dumps(plain(result), ensure_ascii=False)), result
    text = verb.as_message(result)
    if verb.name == "list" and len(result) == given["limit"]:
        text += f"\nThere may be more: add --offset {given.get('offset', 0) + len(result)}"
    return _bounded(text), result


def _without_tokens(result: Any) -> Any:
    """Of a webhook's URL only the scheme and host are left, since the rest often holds a token."""
    if isinstance(result, list):
        return [_without_tokens(one) for one in result]
    if getattr(result, "platform", None) == "webhook":
        return replace(result, chat_id=re.sub(r"(?s)://(?:[^/?#]*@)?([^/?#]*).*", r"://\1/…", result.chat_id))
    return result


def _bounded(text: str) -> str:
    if len(text) <= _REPLY_CHARS:
        return text
    return f"{clip(text, _REPLY_CHARS)}\nThat is too long for a chat. The command line and the dashboard show it whole."


def is_here(words: Sequence[str]) -> bool:
    lowered = [word.lower() for word in words[:2]]
    return lowered[0] == "here" or lowered == ["help", "here"]


def here(first: Session, words: Sequence[str], address: Address, thread: Thread) -> str:
    """`first` is on the default board, which keeps the ties."""
    if words[0].lower() == "help" or {"--help", "-h"} & {*words}:
        return _HERE
    words = [part for word in words[1:] for part in (word.split("=", 1) if word.startswith("--") else [word])]
    words = ["--board", *words] if len(words) % 2 else words
    options = dict(zip(map(str.lower, words[::2]), words[1::2], strict=True))
    if options.keys() - {"--board", "--workspace"}:
        raise Usage(_HERE)
    with first.on(options.get("--board") or thread.board or first.home.chosen_board()) as chosen, chosen.read():
        thread.board = chosen.board
    if "--workspace" in options or not thread.workspace:
        own = first.home.threads / f"{address.platform}-{sha256(str(address).encode()).hexdigest()[:12]}"
        kind, thread.workspace = folders.parse(first.home, options.get("--workspace", f"dir:{own}"), remote=True)
        if kind not in ("dir", "scratch"):
            raise Usage("A shared workspace is dir:PATH, or scratch for none.")
    with first.write() as tx:
        inbox.tie(tx, address, thread)
    shared = "Each card gets its own folder."
    if thread.workspace:
        shared = f"Its cards that have no tenant share {thread.workspace}"
    return f'This chat is tied to the board "{thread.board}". {shared}'
