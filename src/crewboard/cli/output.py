"""Printing a verb's result, as JSON or for a person."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crewboard.calls.verb import Verb
from crewboard.cli.terminal import style_for
from crewboard.domain.errors import CrewboardError
from crewboard.domain.serialization import encode_all, plain
from crewboard.rendering.style import UNSAFE, harmless

_BATCH = 500


def print_text(verb: Verb, result: Any) -> None:
    for piece in verb.as_text(result, style_for()):
        print(piece, end="", flush=verb.streams)


def print_json(verb: Verb, result: Any) -> None:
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


def print_error(error: CrewboardError, as_json: bool) -> None:
    if as_json:
        print(_encode({"error": {"code": error.code, "message": str(error)}}), file=sys.stderr)
    else:
        print(style_for(sys.stderr)("kanban:", "bad"), harmless(str(error)), file=sys.stderr)
