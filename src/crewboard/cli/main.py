"""From the words on a command line to an exit code."""

import os
import sys
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls.parser import PIPED, Call, Extra, Help, Usage, parse
from crewboard.calls.registry import Parameter
from crewboard.cli import output, terminal
from crewboard.domain.errors import CrewboardError, Forbidden, StorageError
from crewboard.runs.sessions import BoardSession
from crewboard.services import health

Sequel = Callable[[Session, Any], Any]  # carries on from a verb's result, and gives what to print
Sequels = Callable[[str], Sequel | None]  # by the verb's name
EXTRA: Extra = {
    "graph": [Parameter("mermaid", bool, False, "Print it as a Mermaid flowchart.", "--mermaid")],
    "cron add": [Parameter("file", str, None, "A workflow file, which is read now.", "-f --file")],
}
_HINTED = (
    "create",
    "workflow",
    "swarm",
    "list",
    "unblock",
    "answer",
    "respond",
    "promote",
    "retry",
    "reclaim",
    "assign",
    "unlink",
    "complete",
    "resume",
)
_HINT = "Cards are ready, but no gateway is running. `kanban gateway start` starts one."
_INTERRUPTED = 130


def run(words: list[str], sequels: Sequels = lambda _: None) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from crewboard.cli.commands import completion

        completion.complete(EXTRA)
    words = terminal.use_utf8(words)
    try:
        _obey(words, sequels)
        sys.stdout.flush()
    except KeyboardInterrupt:
        terminal.flush_or_drop()
        return _INTERRUPTED
    except (CrewboardError, OSError) as error:
        terminal.flush_or_drop()
        if isinstance(error.__cause__ or error, BrokenPipeError):  # the reader has all that it wants
            return 0
        refusal = error if isinstance(error, CrewboardError) else StorageError(str(error))
        output.print_error(refusal, as_json="--json" in takewhile(lambda word: word != "--", words))
        return 2 if isinstance(error, Usage) else 1
    return 0


def _obey(words: list[str], sequels: Sequels) -> None:
    if words == ["--version"]:
        from importlib.metadata import version

        print("kanban", version("crewboard"))
        return
    request = parse(words, own_card=os.environ.get("KANBAN_TASK"), extra=EXTRA)
    if isinstance(request, Help):
        from crewboard.rendering.manual import help_text

        print(help_text(request.topic, EXTRA, terminal.style_for()))
        return
    if "KANBAN_SANDBOXED" in os.environ:
        raise Forbidden("The board is out of reach inside the sandbox. An agent uses its kanban_* tools.")
    with BoardSession(request.board, actor=Actor.person(Surface.TERMINAL)) as session:
        _call(session, request, sequels(request.verb.name))


def _call(session: Session, call: Call, sequel: Sequel | None) -> None:
    name, arguments = call.verb.name, _with_stdin(session, call.arguments)
    mermaid = arguments.pop("mermaid", False)
    if name == "cron add" and "file" in arguments:  # not the verb's own, or a request could name this host's files
        from crewboard.verbs import workflows

        arguments["workflow"] = workflows.from_file(session, arguments.pop("file"))
    result: Any = call.verb.function(session, **arguments)
    result = sequel(session, result) if sequel else result
    if call.json:
        output.print_json(name, result)
    elif mermaid:
        from crewboard.rendering import graphs

        print(*graphs.mermaid(result), sep="\n")
    else:
        output.print_text(name, result)
        if name in _HINTED and session.actor.is_person and health.unattended(session):
            sys.stdout.flush()
            print(terminal.style_for(sys.stderr)(_HINT, "faint"), file=sys.stderr)
    if name == "doctor" and not result.ok:
        raise CrewboardError("Something needs mending: see each problem above.")


def _with_stdin(session: Session, arguments: dict[str, Any]) -> dict[str, Any]:
    piped = [name for name in PIPED if arguments.get(name) == "-"]
    if len(piped) > 1:
        raise Usage(f'Only one of {" and ".join(piped)} can be "-": there is one standard input.')
    for name in piped:
        text = terminal.read_stdin(session.settings.text_bytes)
        # An empty value removes a setting, which a pipe that failed upstream must not do.
        if name == "value" and not (text := text.strip()):
            raise Usage('Standard input was empty. To remove a setting, give "" as its value.')
        return arguments | {name: text}
    return arguments
