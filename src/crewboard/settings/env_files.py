"""A project's own `.env` files as a model is shown them: with their names, and with nothing else."""

import io
import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crewboard.domain.errors import Invalid
from crewboard.settings.config_files import read_text
from crewboard.settings.declared import secrets_in
from crewboard.settings.masks import MASK, Masker
from crewboard.settings.printed_secrets import OutputMasker, names_a_password

LARGEST_BYTES = 1024 * 1024
NOT_ENTERED = frozenset({".git", ".venv", "node_modules", "__pycache__"})
_EXAMPLES = {"example", "sample", "template", "dist"}
# A line, or as many as a quoted value takes. A comment is hidden too, since it often holds an older key.
_ENTRY = re.compile(
    r"""(?P<name> [ \t]* (?:\#[ \t]*)? (?:export[ \t]+)? [A-Za-z_][\w.-]* [ \t]* =(?!=) | [ \t]*\# )?
        (?P<value> [ \t]* (?: "(?:\\.|[^"\\])*+" | '[^']*' )? [^\r\n]* )
        (?P<end> \r\n? | \n | \Z )""",
    re.VERBOSE | re.DOTALL,
)


def is_one(file_name: str) -> bool:
    """Return whether it is `.env`, `.envrc`, or a name such as `.env.local` or `prod.env`, and no example."""
    parts = file_name.lower().split(".")
    starts_so = parts[:2] in (["", "env"], ["", "envrc"])
    ends_so = file_name.lower().endswith(".env")
    return (starts_so or ends_so) and _EXAMPLES.isdisjoint(parts)


def hidden(text: str) -> str:
    """Return the file's text with each value and comment masked."""
    return "".join(shown + end for shown, _, end in _entries(text))


def restored(edited: str, original: str, *, whole: bool) -> str:
    """Put the values back into an edit of `hidden(original)`. With `whole`, none of them may be left out."""
    real: defaultdict[str, deque[str]] = defaultdict(deque)
    for shown, written, _ in _entries(original):
        if shown != written:
            real[shown].append(written)
    lines = []
    for _, written, end in _entries(edited):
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


def output_mask(folders: Iterable[Path], declared: Masker) -> Callable[[str], str]:
    """Return what masks, in a program's output, the declared secrets and the values of such files in `folders`."""
    lines = _settings(folders)
    mask_values = OutputMasker(_with_values(lines, declared))

    def mask(output: str) -> str:
        # A value that is too short to mask everywhere is still hidden where its own line is printed.
        for written, shown in lines.items():
            for end in ("\n", "\r\n"):
                output = output.replace(written + end, shown + end)
            if output.endswith(written):
                output = output.removesuffix(written) + shown
        return mask_values(output)

    return mask


def with_values(folders: Iterable[Path], declared: Masker) -> Masker:
    """Return the declared secrets together with those of such files in `folders`."""
    return _with_values(_settings(folders), declared)


def _with_values(lines: Iterable[str], declared: Masker) -> Masker:
    from dotenv import dotenv_values

    values = list(declared.secrets)
    words = list(declared.words)
    for written in lines:
        for name, value in dotenv_values(stream=io.StringIO(written.lstrip("# \t")), interpolate=False).items():
            for line in (value or "").splitlines():
                values += secrets_in(line)
                if names_a_password(name):
                    words.append((name, line))
    return Masker(values, words=words)


def _settings(folders: Iterable[Path]) -> dict[str, str]:
    """Return each entry of such files that has a value, as it is written, with how it is shown."""
    entries = (entry for text in _texts(folders) for entry in _entries(text))
    return {written: shown for shown, written, _ in entries if "=" in shown and shown != written}


def _texts(folders: Iterable[Path]) -> Iterator[str]:
    for top in folders:
        for folder, inner, names in os.walk(top):
            inner[:] = set(inner) - NOT_ENTERED
            for name in filter(is_one, names):
                file = Path(folder, name)
                with suppress(OSError, Invalid):
                    if file.is_file() and not file.is_symlink() and file.stat().st_size <= LARGEST_BYTES:
                        yield read_text(file)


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


def _entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each entry as it is shown and as it is written, and its line end."""
    for entry in _ENTRY.finditer(text):
        name = entry["name"] or ""
        written = name + entry["value"]
        shown = name + MASK if entry["value"].strip() else written
        yield shown, written, entry["end"]
