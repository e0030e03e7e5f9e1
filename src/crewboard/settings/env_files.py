"""A project's own `.env` files as a model is shown them: with their names, and with nothing else."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from crewboard.domain.errors import Invalid
from crewboard.settings.masks import MASK

LARGEST_BYTES = 1024 * 1024
NOT_ENTERED = frozenset({".git", ".venv", "node_modules", "__pycache__"})
_NAME = re.compile(r"\.env(rc)?([^a-z].*)?|.*\.env~?", re.IGNORECASE | re.DOTALL)
_EXAMPLE = re.compile(r"(?<![a-z])(example|sample|template|dist)(?![a-z])", re.IGNORECASE)
# A line, or as many as a quoted value takes. A comment is hidden too, since it often holds an older key.
_ENTRY = re.compile(
    r"""(?P<name> [ \t]* (?:\#[ \t]*)? (?:export[ \t]+)? [A-Za-z_][\w.-]* [ \t]* =(?!=) | [ \t]*\# )?
        (?P<value> [ \t]* (?: "(?:\\.|[^"\\])*+" | '[^']*' )? [^\r\n]* )
        (?P<end> \r\n? | \n | \Z )""",
    re.VERBOSE | re.DOTALL,
)


def is_one(file_name: str) -> bool:
    """Return whether it is `.envrc`, or a name such as `.env`, `.env-prod`, `.env~` or `prod.env`, and no example."""
    return is_one_or_example(file_name) and not _EXAMPLE.search(file_name)


def is_one_or_example(file_name: str) -> bool:
    return bool(_NAME.fullmatch(file_name))


def hidden(text: str) -> str:
    """Return the file's text with each value and comment masked."""
    return "".join(shown + end for shown, _, end in entries(text))


def restored(edited: str, original: str, *, whole: bool) -> str:
    """Put the values back into an edit of `hidden(original)`. With `whole`, none of them may be left out."""
    real: defaultdict[str, deque[str]] = defaultdict(deque)
    for shown, written, _ in entries(original):
        if shown != written:
            real[shown].append(written)
    lines = []
    for _, written, end in entries(edited):
        if real[written]:
            lines.append(real[written].popleft() + end)
        elif MASK in written:
            raise Invalid(
                f"{MASK} stands for a value that you are not shown. Leave its line as it is, or replace it all."
            )
        else:
            lines.append(written + end)
    if whole and any(real.values()):
        raise Invalid("That would erase values that you are not shown. Use edit_file to add or change a line.")
    return "".join(lines)


def hidden_in_patch(patch: str) -> str:
    """Hide the values in those parts of a git patch that are about such a file."""
    return "".join(map(_hidden_in_part, re.split(r"(?m)^(?=diff --git )", patch)))


def _hidden_in_part(part: str) -> str:
    header, first_hunk, hunks = part.partition("\n@@")
    paths = re.findall(r'(?m)^(?:---|\+\+\+) "?(.*?)"?\t?$', header)
    if not any(is_one(path.rpartition("/")[2]) for path in paths):
        return part
    lines = []
    for line in (first_hunk + hunks).split("\n"):
        if line.startswith("@@"):
            lines.append(line[: line.index("@@", 2) + 2])  # git quotes an earlier line after the numbers
        elif line.startswith("\\"):
            lines.append(line)
        else:
            lines.append(line[:1] + hidden(line[1:]))
    return header + "\n".join(lines)


def entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each entry as it is shown and as it is written, and its line end."""
    for entry in _ENTRY.finditer(text):
        name = entry["name"] or ""
        written = name + entry["value"]
        shown = name + MASK if entry["value"].strip() else written
        yield shown, written, entry["end"]
