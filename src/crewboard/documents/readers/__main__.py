"""Write a document's text, one of its images, or a web page as JSON, to standard output.

Arguments: SECONDS MEGABYTES [IMAGE | page ADDRESS]. Standard input is the open file.
A refusal's message is worded to follow the file's name.
"""

import gc
import io
import json
import resource
import signal
import sys
from contextlib import suppress
from typing import BinaryIO

from crewboard.documents import limits
from crewboard.documents.html import page
from crewboard.documents.readers import kinds
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.text import one_line


def main(seconds: str, megabytes: str, *request: str) -> str | None:
    """Do the work, and return the refusal if there is one."""
    _limit(int(seconds), int(megabytes))
    file = sys.stdin.buffer
    try:
        match request:
            case ["page", address]:
                json.dump(page.read(io.TextIOWrapper(file, "utf-8").read(), address), sys.stdout)
            case [image]:
                sys.stdout.buffer.write(kinds.image(file, int(image)))
            case _:
                _write_text(file)
    except Invalid as error:
        return str(error)
    except MemoryError:
        return f"needs over {int(megabytes):,} MB of memory to read, which is the limit. Ask for it in smaller parts."
    except Exception as error:  # noqa: BLE001 - the edge of the process; a damaged file can make a parser raise anything
        return f"is damaged or incomplete ({one_line(str(error) or type(error).__name__)}). Ask for a new copy."
    return None


def _limit(seconds: int, megabytes: int) -> None:
    # With no handler, the alarm ends the process even inside a library's own code, and after its parent has gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is in force already, or this is macOS
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def _write_text(file: BinaryIO) -> None:
    gc.disable()  # its passes over a growing tree would cost more than the parsing
    written = 0
    for line in kinds.lines(file):
        written += len(line) + 1
        if written > limits.TEXT_CHARS:
            raise TooLarge(f"has over {limits.TEXT_CHARS:,} characters, which is the limit.")
        sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))
    if not written:
        sys.stdout.buffer.write(b"[This document has no text.]\n")


if refusal := main(*sys.argv[1:]):
    sys.stderr.buffer.write(f"\n{refusal}\n".encode(errors="replace"))
    sys.exit(limits.REFUSED)
