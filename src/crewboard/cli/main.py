"""From the words on a command line to an exit code."""

import os
import sys
from itertools import takewhile
from typing import Any

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls import registry
from crewboard.calls.parser import Call, Help, Usage, parse
from crewboard.calls.verb import Follow, Verb
from crewboard.cli import output, terminal
from crewboard.domain.errors import CrewboardError, Forbidden, StorageError
from crewboard.runs.sessions import BoardSession
from crewboard.services import health

registry.PACKAGES.append("crewboard.cli.commands")

_HINT = "Cards are ready, but no gateway is running. `kanban gateway start` starts one."
_INTERRUPTED = 130


def run(words: list[str]) -> int:
    """Run a command, print its result or error, and return the exit code."""
    if "_ARGCOMPLETE" in os.environ:
        from crewboard.cli.commands import completion

        completion.complete()
    words = terminal.use_utf8(words)
    try:
        _run_command(words)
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


def _run_command(words: list[str]) -> None:
    if words == ["--version"]:
        from importlib.metadata import version

        print("kanban", version("crewboard"))
        return
    request = parse(words, own_task=os.environ.get("KANBAN_TASK"), at_terminal=True)
    if isinstance(request, Help):
        from crewboard.calls.manual import help_text

        print(help_text(request.topic, terminal.style_for(), at_terminal=True))
        return
    if "KANBAN_SANDBOXED" in os.environ:
        raise Forbidden("The board is out of reach inside the sandbox. An agent uses its kanban_* tools.")
    with BoardSession(request.board, actor=Actor.person(Surface.TERMINAL)) as session:
        _call(session, request)


def _call(session: Session, call: Call) -> None:
    verb = call.verb
    arguments = _with_stdin(session, verb, call.arguments)
    if verb.file_flag and "file" in arguments:
        arguments[verb.file_flag.fills] = verb.file_flag.read(session, arguments.pop("file"))
    other_render = None
    if verb.render_flag and arguments.pop(verb.render_flag.name, False):
        other_render = verb.render_flag.render

    result = verb.function(session, **arguments)
    if verb.follow:
        result = _follow(session, verb.follow, result)

    if call.json:
        output.print_json(verb, result)
    elif other_render:
        print(*other_render(result, terminal.style_for()), sep="\n")
    else:
        output.print_text(verb, result)
        if verb.warns_if_unattended and not session.actor.is_run and health.unattended(session):
            sys.stdout.flush()
            print(terminal.style_for(sys.stderr)(_HINT, "faint"), file=sys.stderr)
    failure = verb.failure(result) if verb.failure else None
    if failure:
        raise CrewboardError(failure)


def _follow(session: Session, until: Follow, planned: Any) -> Any:
    """Watch the planning tasks that a verb created, and return what they made."""
    from crewboard.cli import planning

    if until is Follow.SPECIFICATION:
        return planning.wait_for_specifications(session, planned)
    return planning.wait_for_subtasks(session, planned)


def _with_stdin(session: Session, verb: Verb, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments, with standard input in place of a "-"."""
    piped = [one for one in verb.parameters if one.traits.reads_stdin and arguments.get(one.name) == "-"]
    if not piped:
        return arguments
    if len(piped) > 1:
        names = " and ".join(one.name for one in piped)
        raise Usage(f'Only one of {names} can be "-": there is one standard input.')
    text = terminal.read_stdin(session.settings.text_bytes)
    if piped[0].traits.empty_removes:
        text = text.strip()
        if not text:  # a pipe that failed upstream must not remove anything
            raise Usage('Standard input was empty. To remove a setting, give "" as its value.')
    return arguments | {piped[0].name: text}
