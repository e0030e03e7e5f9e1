"""A file as the agent is shown it: in its own encoding, and without the values of a `.env`."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.documents import reading
from crewboard.documents import text as text_files
from crewboard.domain import encodings
from crewboard.domain.encodings import Encoding
from crewboard.domain.errors import NotFound, TooLarge
from crewboard.domain.text import count
from crewboard.settings import env_files
from crewboard.settings.env_values import EnvValues


def mask_for(job: Job, real: Path, named: str) -> Callable[[str], str]:
    """Return what masks the secrets in a file's text. A `.env` is shown with no values to begin with."""
    declared = job.session.current.mask
    if is_env(real, named):
        return declared
    values = job.state(EnvValues)
    if not values.has_looked:  # once is enough, as the terminal looks again before each command
        values.look_in(paths.roots(job))
    return values.file_mask(declared)


class _NamedEncodings(dict[Path, tuple[str, object]]):
    """The encodings that the agent has named in this run, each with its file's version. Searches and edits use them."""


def is_env(real: Path, named: str) -> bool:
    """Say whether it is a project's `.env`, by its own name or by that of the link that led to it."""
    if not (env_files.is_one(real.name) or env_files.is_one(Path(named).name)):
        return False
    if real.stat().st_size > env_files.LARGEST_BYTES:
        limit = count(env_files.LARGEST_BYTES, "byte")
        raise TooLarge(f"{named} may hold secrets, and is over the limit for such a file: {limit}.")
    return True


def is_document(real: Path, named: str) -> bool:
    # A `.env` that was edited to look like a PDF would otherwise be read with its values showing.
    return real.is_file() and not is_env(real, named) and reading.is_document(real)


def open_to_show(real: Path, encoding: Encoding, named: str) -> TextIO:
    if not is_env(real, named):
        return text_files.open_text(real, encoding)
    with text_files.open_text(real, encoding) as file:
        return io.StringIO(env_files.hidden(file.read()))


def encoding_of(job: Job, real: Path) -> Encoding:
    if not real.is_file():
        raise NotFound(f"There is no file {real}. Use list_files to see what there is.")
    name, version = job.state(_NamedEncodings).get(real, (None, None))
    changed = version != _version(real)
    if changed and name and name.startswith("utf-8"):  # it would be found anyway, unless it no longer fits
        name = None
    return text_files.encoding_of(real, name, changed_since=changed)


def remember(job: Job, real: Path, name: str) -> None:
    """Keep the encoding that a file was read or saved in, since a guess at its bytes might differ."""
    job.state(_NamedEncodings)[real] = (name, _version(real))


def _version(real: Path) -> object:
    status = real.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def read_as(real: Path, encoding: Encoding, named: str) -> str:
    if encoding.is_guess:
        with io.BytesIO() if is_env(real, named) else real.open("rb") as file:  # the note quotes from the file
            return encodings.guess_note(file, encoding.name)
    return "" if encoding.name == "utf-8" else f"Read as {encoding.name}."


def saved_as(name: str) -> str:
    return "" if name == "utf-8" else f", as {name}"
