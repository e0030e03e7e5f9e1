"""Carrying out a command that was typed in a shell: printing its result or its error, and giving its exit code."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import Any

from crewboard.access.session import Session
from crewboard.calls.parser import Call, Usage
from crewboard.calls.verb import Verb
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.serialization import encode_all, plain
from crewboard.rendering import terminal
from crewboard.rendering.style import UNSAFE, harmless
from crewboard.services import health

_HINT = "Cards are ready, but no gateway is running. `kanban gateway start` starts one."
_INTERRUPTED = 130
_BATCH = 500


def exit_code(words: list[str], command: Callable[[], None]) -> int:
    """Run the command, print its error if it has one, and return the exit code."""
    try:
        command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        terminal.flush_or_drop()
        return _INTERRUPTED
    except (CrewboardError, OSError) as error:
        terminal.flush_or_drop()
        if isinstance(error.__cause__ or error, BrokenPipeError):  # the reader has all that it wants
            return 0
        refusal = error if isinstance(error, CrewboardError) else StorageError(str(error))
        _print_error(refusal, as_json="--json" in takewhile(lambda word: word != "--", words))
        return 2 if isinstance(error, Usage) else 1
    return 0


def carry_out(session: Session, call: Call, follow: Callable[[Any], Any] | None = None) -> None:
    """Call the verb and print its result, or what `follow` makes of that."""
    verb = call.verb
    arguments = _with_stdin(session, verb, call.arguments)
    if verb.file_flag and "file" in arguments:
        arguments[verb.file_flag.fills] = verb.file_flag.read(session, arguments.pop("file"))
    other_render = None
    if verb.render_flag and arguments.pop(verb.render_flag.name, False):
        other_render = verb.render_flag.render

    result = verb.function(session, **arguments)
    if follow:
        result = follow(result)

    if call.json:
        _print_json(verb, result)
    elif other_render:
        print(*other_render(result, terminal.style_for()), sep="\n")
    else:
        _print_text(verb, result)
        if verb.warns_if_unattended and not session.actor.is_run and health.unattended(session):
            sys.stdout.flush()
            print(terminal.style_for(sys.stderr)(_HINT, "faint"), file=sys.stderr)
    failure = verb.failure(result) if verb.failure else None
    if failure:
        raise CrewboardError(failure)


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


def _print_text(verb: Verb, result: Any) -> None:
    for piece in verb.as_text(result, terminal.style_for()):
        print(piece, end="", flush=verb.streams)


def _print_json(verb: Verb, result: Any) -> None:
    """Print one JSON value, or for a stream one on each line."""
    if verb.streams:
        for item in result:
            print(_encode({"text": item} if isinstance(item, str) else plain(item)), flush=True)
    elif isinstance(result, Iterator):
        _print_array(result)
    else:
        print(_encode(plain(result), indent=2))


def _print_array(items: Iterator[Any]) -> None:
    """Print the items a batch at a time, so that a long list is never in memory whole."""
    opening = "["
    while batch := list(islice(items, _BATCH)):
        text = _escaped(encode_all(batch)) if len(batch) == _BATCH else _encode(plain(batch))
        sys.stdout.write(opening + text[1:-1])
        opening = ",\n"
    print("[]" if opening == "[" else "]")


def _encode(value: Any, indent: int | None = None) -> str:
    return _escaped(json.dumps(value, ensure_ascii=False, indent=indent, check_circular=False))


def _escaped(text: str) -> str:
    """Escape the characters in JSON text that a terminal would act on."""
    return text if text.isascii() else re.sub(UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)


def _print_error(error: CrewboardError, as_json: bool) -> None:
    if as_json:
        print(_encode({"error": {"code": error.code, "message": str(error)}}), file=sys.stderr)
    else:
        print(terminal.style_for(sys.stderr)("kanban:", "bad"), harmless(str(error)), file=sys.stderr)
