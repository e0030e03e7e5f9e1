"""Verbs that put a home or a board into one file, and take it out again. The rules are in docs/backup.md."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from crewboard.access.session import Session
from crewboard.calls.parameters import BoardSlug, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.text import count, slug
from crewboard.services.restore.report import Loaded
from crewboard.workspaces import folders


@dataclass
class Packed:
    path: str
    size: int
    boards: list[str]
    missing: list[str]  # artifacts and attachments that a card names and the file store lacks

    def __str__(self) -> str:
        lines = [f"Wrote {self.path} ({count(self.size, 'byte')}), with: {', '.join(self.boards)}."]
        lines += [f"Not in the file store, so not in the archive: {key}" for key in self.missing]
        return "\n".join([*lines, "It holds nothing of .env. Keep your keys apart."])


def _path(session: Session, typed: str) -> Path:
    return Path(os.path.normpath(folders.named(typed, remote=session.actor.is_remote)))


@verb(permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, rank=3)
def backup(session: Session, file: str) -> Packed:
    """Write every board, the profiles and the settings to one file. A gateway may be running.

    The keys in .env are left out.

    Args:
        file: The new file, such as crew.tar.gz.
    """
    from crewboard.services import backup as backup_service

    boards = session.catalog.names()
    path = _path(session, file)
    missing = backup_service.pack(session, path, boards, whole_home=True)
    return Packed(str(path), path.stat().st_size, boards, missing)


@verb("boards export", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN)
def export_board(session: Session, board_slug: BoardSlug, file: str) -> Packed:
    """Write one board to a file, with its files, scratch folders and logs. A gateway may be running.

    Args:
        board_slug: The board.
        file: The new file, such as research.tar.gz.
    """
    from crewboard.services import backup as backup_service

    boards = [slug(board_slug, "board")]
    path = _path(session, file)
    missing = backup_service.pack(session, path, boards, whole_home=False)
    return Packed(str(path), path.stat().st_size, boards, missing)


@verb(permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, rank=4)
def restore(session: Session, file: str, *, replace: bool = False) -> Loaded:
    """Load a backup into this home. Its boards start paused, and nothing is erased.

    Args:
        file: What `kanban backup` wrote.
        replace: Move aside the boards, profiles and settings that the backup also has.
    """
    from crewboard.services.restore import archives

    return archives.restore(session, _path(session, file), replace=replace)


@verb("boards import", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN)
def import_board(
    session: Session, file: str, *, as_slug: Annotated[str | None, Traits(flag="--as")] = None, replace: bool = False
) -> Loaded:
    """Load an exported board, from SQLite or PostgreSQL. It starts paused.

    Args:
        file: What `kanban boards export` wrote.
        as_slug: Its short name here. Otherwise the one that it had.
        replace: Take over the files that the shared file store has under that name.
    """
    from crewboard.services.restore import archives

    return archives.import_board(
        session, _path(session, file), slug(as_slug, "board") if as_slug else None, replace=replace
    )
