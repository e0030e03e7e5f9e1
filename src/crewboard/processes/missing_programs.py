"""Finding the programs that a shell command names and that cannot be run."""

import re
import shlex
from contextlib import suppress

from crewboard.processes import sandbox
from crewboard.processes.sandbox import Sandbox

EXIT_CODES = (126, 127)  # a shell's, for a program that cannot be executed or found
_BEFORE_A_PROGRAM = re.compile(r"\w+=.*|env|exec|time|if|then|else|do|!|\{", re.DOTALL)


def of(box: Sandbox, command: str) -> list[str]:
    """Return those that the sandbox lacks. A name that the shell would first expand is not looked up."""
    names = [name for name in _programs(command) if re.fullmatch(r"[\w./][\w./+-]*", name)]
    probe = "".join(f"command -v {name} >/dev/null || echo {name}\n" for name in names)
    return [name for name in sandbox.run(box, probe, seconds=30).output.split() if name in names]


def is_in_workspace(name: str) -> bool:
    return "/" in name and not name.startswith("/")


def _programs(command: str) -> list[str]:
    words = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    found = []
    is_first = True
    with suppress(ValueError):  # a quote that is never closed
        for word in words:
            if word in (";", "&&", "||", "|", "&", "("):
                is_first = True
            elif is_first and not _BEFORE_A_PROGRAM.fullmatch(word):
                found.append(word)
                is_first = False
    return found
