"""Albums in a group, where one part addresses the bot for all. These are in the home's database."""

import json

from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import ChatFile, Incoming

_OF_ALBUM = f"{IN_CHAT} AND user_id = ? AND album = ?"


def parts_for_bot(tx: Tx, part: Incoming) -> list[Incoming]:
    """Return the parts that are now known to be for the bot, in order. Until then, keep this one."""
    album = (*part.address, part.user_id, part.album)
    kept = [row[0] for row in tx.rows(f"SELECT overheard FROM albums WHERE {_OF_ALBUM} ORDER BY id", *album)]
    if part.is_overheard and None not in kept:
        _add(tx, part, json.dumps(part))
        return []
    tx.rows(f"DELETE FROM albums WHERE {_OF_ALBUM}", *album)
    _add(tx, part, None)
    return [*(_read(earlier, part) for earlier in kept if earlier), part]


def _add(tx: Tx, part: Incoming, overheard: str | None) -> None:
    sql = """INSERT INTO albums (platform, chat_id, thread_id, user_id, album, overheard, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?)"""
    tx.rows(sql, *part.address, part.user_id, part.album, overheard, tx.now)


def _read(overheard: str, sibling: Incoming) -> Incoming:
    part = Incoming(*json.loads(overheard))
    return part._replace(address=sibling.address, files=tuple(ChatFile(*file) for file in part.files))


def forget(tx: Tx, before: float) -> None:
    tx.rows("DELETE FROM albums WHERE created_at < ?", before)
