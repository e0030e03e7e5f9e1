"""Keeping a file that holds a secret out of chat."""

from collections.abc import Sequence
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import tasks
from crewboard.domain.platforms import Undeliverable
from crewboard.domain.records import File
from crewboard.domain.text import phrase
from crewboard.settings import env_files
from crewboard.settings.env_values import EnvValues
from crewboard.workspaces import folders


def project_keys(session: Session, files: Sequence[File]) -> list[str]:
    """Return the keys in the `.env` files of the workspaces and repositories that these files came from."""
    if not files:
        return []
    with session.read() as tx:
        cards = tasks.several(tx, sorted({file.task_id for file in files}))
    workspaces = {folders.location(session.home, session.board, card) for card in cards}
    repositories = {Path(card.repository) for card in cards if card.repository}
    return EnvValues().look_in(workspaces | repositories).keys()


def require_none(session: Session, path: Path, keys: Sequence[str]) -> None:
    """Refuse a `.env`, and a file that holds one of the home's secrets or of a project's `keys`."""
    if env_files.is_one(path.name):
        raise Undeliverable(phrase("A file of this name may hold a project's secrets."))
    content = path.read_bytes()
    if _holds(content, session.current.mask.secrets):
        raise Undeliverable(phrase("It holds one of this home's secrets."))
    if _holds(content, keys):
        raise Undeliverable(phrase("It holds a key from a project's .env file."))


def _holds(content: bytes, secrets: Sequence[str]) -> bool:
    return any(secret.encode(errors="replace") in content for secret in secrets)
