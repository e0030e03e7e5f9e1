"""Reading a workflow, or a list that it names, from a file of this host."""

from pathlib import Path

from crewboard.access.remarks import remark
from crewboard.access.secret_arguments import Masking
from crewboard.access.session import Session
from crewboard.domain import encodings
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.text import cleaned
from crewboard.settings.config import Settings

_TEXTS_A_FILE = 8


class FileText(str):
    """The text of a file of this host. No request can make one, so only such a workflow may name other files."""

    path: Path


def check_size(settings: Settings, what: str, size: int) -> None:
    most = _TEXTS_A_FILE * settings.text_bytes
    if size > most:
        raise TooLarge(f"{what} is over the limit of {most:,} bytes ({_TEXTS_A_FILE} times the setting text_bytes).")


def read(session: Session, file_name: str) -> FileText:
    """Return the file's text, with its secrets masked."""
    path = Path(file_name)
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_TEXTS_A_FILE * session.settings.text_bytes + 1)
    except (OSError, RuntimeError) as error:
        raise Invalid(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    check_size(session.settings, str(path), len(data))
    decoded, encoding = encodings.decode_whole(data, str(path))
    if encoding.is_guess:
        remark(encoding.warning(str(path)))
    masking = Masking(session.current)
    text = FileText(cleaned(decoded, masking))
    text.path = path
    masking.tell()
    return text
