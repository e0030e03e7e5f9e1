"""`/kanban VERB …`: the command line's verbs, less those that administer the host."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from crewboard.access import audit
from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls import manual, registry, remote
from crewboard.calls.parser import Call, Help, Usage
from crewboard.calls.verb import Verb
from crewboard.chat import tokenizer
from crewboard.domain.chat import Address, Uploads
from crewboard.domain.errors import Forbidden
from crewboard.domain.serialization import plain
from crewboard.domain.text import clip, joined, phrase
from crewboard.domain.translations import into, look_up, translated
from crewboard.rendering.style import Style
from crewboard.services.chat import tenants
from crewboard.services.chat.inbox import Thread
from crewboard.verbs import chat as chat_verbs
from crewboard.verbs.chat_files import FilesToSend

_LISTED = 30
_REPLY_CHARS = 20_000  # some five messages; the graph of a large board would be hundreds
_SIGNATURES = ("author", "created_by")
_HERE = phrase(
    "/kanban here [--board BOARD] [--workspace dir:PATH] [--tenant TENANT | --no-tenant] ties this chat "
    "to a board, a shared folder or a client."
)
NO_SECRETS = phrase(
    "Settings and keys are set only at the host's command line. Your message was not kept here. If it "
    "held a key, delete it from this chat."
)
_WELCOME = phrase(
    "Write what you want done, or ask about the board.\n"
    "@ROLE and a task makes a card for that role.\n"
    "Reply to a question to answer it.\n"
    "{here}\n"
    "/kanban VERB runs a command, and /kanban help VERB explains it:",
    here=_HERE,
)


class Outcome(NamedTuple):
    text: str  # the reply
    result: object  # what the verb returned

    @property
    def files(self) -> FilesToSend | None:
        """The files that go with the reply."""
        return self.result if isinstance(self.result, FilesToSend) else None


def words_of(text: str) -> list[str] | None:
    """Return the words of a command, or None if the text is not one."""
    if text.strip().lower() in ("/start", "/help"):
        return ["help"]
    return tokenizer.command(text)


def help_text(request: Help, language: str) -> str:
    """Return one verb's help, or the welcome with the verbs that chat offers."""
    if request.topic:
        return manual.help_text(request.topic, Style(translate=into(language))).replace("kanban ", "/kanban ")
    lines = [translated(_WELCOME, language), ""]
    for title, groups in manual.sections().items():
        words = [word for word, verbs in groups.items() if any(verb.is_listed_on(Surface.CHAT) for verb in verbs)]
        if words:
            lines.append(f"{look_up(title, language)}: {', '.join(words)}")
    return "\n".join(lines)


def takes_files(call: Call) -> bool:
    """Return whether the command puts up a card that files can come with."""
    return any(parameter.name == "attach" for parameter in call.verb.parameters)


def run(
    session: Session, call: Call, address: Address, thread: Thread, language: str, files: Uploads | None = None
) -> Outcome:
    """Run a command, and word its result for a chat."""
    given = dict(call.arguments)
    with audit.recording_refusal(session, call.verb.name, given):
        _refuse_signature(given)
    if files and not given.get("attach"):
        given["attach"] = files
    verb = _for_chat(call.verb, given)
    given = _defaults(session, verb, given, address, thread) | given
    result = remote.call(verb, session, given)
    if call.json:
        return Outcome(_bounded(json.dumps(plain(result), ensure_ascii=False)), result)
    text = verb.as_message(result, Style(translate=into(language)))
    next_page = remote.next_page(verb, given, result)
    if next_page:
        flags = " ".join(f"--{name} {value}" for name, value in next_page.items())
        text += "\n" + translated(phrase("There may be more: add {flags}", flags=flags), language)
    return Outcome(_bounded(text), result)


def _refuse_signature(given: dict[str, Any]) -> None:
    """Refuse a command that signs as someone else."""
    if any(given.get(name) for name in _SIGNATURES):
        raise Forbidden(
            phrase("What you do from chat is recorded under your own name. Leave out --author and --created-by.")
        )


def _for_chat(verb: Verb, given: dict[str, Any]) -> Verb:
    """Return the verb that stands in for this one in chat, if there is one and it takes these arguments."""
    stand_in = registry.VERBS.get(f"chat {verb.name}")
    if stand_in and given.keys() <= {one.name for one in stand_in.parameters}:
        return stand_in
    return verb


def _defaults(session: Session, verb: Verb, given: dict[str, Any], address: Address, thread: Thread) -> dict[str, Any]:
    """Return what the chat supplies for the verb's arguments."""
    takes = {parameter.name for parameter in verb.parameters}
    defaults: dict[str, Any] = {}
    if "chat_id" in takes and not given.keys() & {"platform", "chat_id"}:
        defaults |= address._asdict()
    # A folder that the whole chat shares would show one tenant's files to the next task.
    has_tenant = given.get("tenant") or session.actor.tenants
    shares_folder = thread.workspace and session.board == thread.board and not has_tenant and session.actor.has("admin")
    is_new_work = "task_id" not in takes and "task_ids" not in takes
    if "workspace" in takes and shares_folder and is_new_work:
        defaults["workspace"] = f"dir:{thread.workspace}"
    for parameter in verb.parameters:
        if parameter.traits.is_page_size:
            defaults[parameter.name] = _LISTED
    return defaults


def _bounded(text: str) -> str:
    """Cut a reply that is too long, and say so."""
    if len(text) <= _REPLY_CHARS:
        return text
    note = phrase("That is too long for a chat. The command line and the dashboard show it whole.")
    return joined("\n", [clip(text, _REPLY_CHARS), note])


def is_here(words: Sequence[str]) -> bool:
    """Return whether the command is `here`, or asks for its help."""
    lowered = [word.lower() for word in words[:2]]
    return lowered[:1] == ["here"] or lowered == ["help", "here"]


def here(session: Session, words: Sequence[str], address: Address) -> str:
    """Run `/kanban here`, and return its reply."""
    if words[0].lower() == "help" or {"--help", "-h"} & {*words}:
        return _HERE
    parts: list[str] = []
    for word in words[1:]:
        if word == "--no-tenant":
            parts += ["--tenant", ""]
        else:
            parts += word.split("=", 1) if word.startswith("--") else [word]
    if len(parts) % 2:
        parts.insert(0, "--board")
    options = dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    if options.keys() - {"--board", "--workspace", "--tenant"} or options.get("--board", "").startswith("--"):
        raise Usage(_HERE)
    thread = chat_verbs.tie(
        session,
        *address,
        board=options.get("--board"),
        workspace=options.get("--workspace"),
        tenant=options.get("--tenant"),
    )
    tenant = tenants.of_chat(session, address)
    if tenant:
        return phrase(
            'This chat is tied to the tenant "{tenant}" on the board "{board}". It makes and is shown only that '
            "tenant's work. /kanban here --no-tenant unties it.",
            tenant=tenant,
            board=thread.board,
        )
    shared = phrase("Each card gets its own folder.")
    if thread.workspace:
        shared = phrase("Its cards that have no tenant share {workspace}", workspace=thread.workspace)
    return phrase('This chat is tied to the board "{board}". {shared}', board=thread.board, shared=shared)
