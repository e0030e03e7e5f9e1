"""Chat messages as they arrived, and what each chat is tied to. These are in the home's database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import Address, ChatFile, Incoming

_COLUMNS = "platform, chat_id, thread_id, key, user_id, user_name, text, reply_to, created_at, sent_at, files, album"


@dataclass
class Thread:
    board: str | None = None
    workspace: str | None = None
    turn: str | None = None  # the task of the latest turn, as "board/id"


class Handled(NamedTuple):
    handled_at: float
    user_name: str
    text: str
    key: str


def store(tx: Tx, message: Incoming) -> None:
    """Store a message. A redelivery changes nothing."""
    sql = f"INSERT INTO inbox ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    values = (message.key, message.user_id, message.user_name, message.text, message.reply_to, tx.now, message.sent_at)
    tx.rows(sql, *message.address, *values, _as_json(message.files), message.album)
    tx.changed = True


def rewrite(tx: Tx, message: Incoming) -> None:
    """Replace the text, files and album of a message that has yet to be handled."""
    sql = "UPDATE inbox SET text = ?, files = ?, album = ? WHERE platform = ? AND key = ? AND handled_at IS NULL"
    tx.rows(sql, message.text, _as_json(message.files), message.album, message.address.platform, message.key)


def clear_files(tx: Tx, message: Incoming) -> None:
    tx.rows("UPDATE inbox SET files = '[]' WHERE platform = ? AND key = ?", message.address.platform, message.key)


def _as_json(files: Sequence[ChatFile]) -> str:
    return json.dumps([file._asdict() for file in files], ensure_ascii=False)


def _select(tx: Tx, clauses: str, *parameters: object) -> list[Incoming]:
    return [_message(row) for row in tx.rows(f"SELECT {_COLUMNS} FROM inbox {clauses}", *parameters)]


def _message(row: Sequence[Any]) -> Incoming:
    *values, files, album = row[3:]
    message = Incoming(Address(*row[:3]), *values)
    return message._replace(files=tuple(ChatFile(**file) for file in json.loads(files)), album=album)


def waiting_addresses(tx: Tx) -> list[Address]:
    sql = "SELECT DISTINCT platform, chat_id, thread_id FROM inbox WHERE handled_at IS NULL"
    return [Address(*row) for row in tx.rows(sql)]


def waiting_from(tx: Tx, address: Address, limit: int) -> list[Incoming]:
    return _select(tx, f"WHERE handled_at IS NULL AND {IN_CHAT} ORDER BY id LIMIT ?", *address, limit)


def album_parts(tx: Tx, message: Incoming) -> list[Incoming]:
    """Return the messages of this one's album that have not been handled, itself included."""
    clauses = f"WHERE handled_at IS NULL AND {IN_CHAT} AND user_id = ? AND album = ? ORDER BY id"
    return _select(tx, clauses, *message.address, message.user_id, message.album)


def holding_files_for(tx: Tx, message: Incoming) -> list[Incoming]:
    """Return the writer's earlier messages whose files wait, less those that an earlier message of theirs will take."""
    clauses = f"""WHERE files <> '[]' AND handled_at IS NOT NULL AND {IN_CHAT} AND user_id = ?
                    AND (SELECT MIN(id) FROM inbox AS later
                         WHERE later.id > inbox.id AND handled_at IS NULL AND {IN_CHAT} AND user_id = ?)
                      = (SELECT id FROM inbox WHERE platform = ? AND key = ?)
                  ORDER BY id"""
    writer = (*message.address, message.user_id)
    return _select(tx, clauses, *writer, *writer, message.address.platform, message.key)


def previous(tx: Tx, message: Incoming) -> Incoming | None:
    """Return what the same person last sent in that chat before this message. An album counts as its first part."""
    clauses = f"""WHERE {IN_CHAT} AND user_id = ? AND (album = '' OR handled_at IS NULL)
                    AND id < (SELECT id FROM inbox WHERE platform = ? AND key = ?)
                  ORDER BY id DESC LIMIT 1"""
    found = _select(tx, clauses, *message.address, message.user_id, message.address.platform, message.key)
    return found[0] if found else None


def with_files(tx: Tx) -> list[Incoming]:
    """Return every message whose files no card has yet."""
    return _select(tx, "WHERE files <> '[]'")


def forget_files(tx: Tx, before: float) -> None:
    tx.rows("UPDATE inbox SET files = '[]' WHERE files <> '[]' AND handled_at < ?", before)


def mark_handled(tx: Tx, message: Incoming) -> None:
    sql = "UPDATE inbox SET handled_at = ? WHERE platform = ? AND key = ?"
    tx.rows(sql, tx.now, message.address.platform, message.key)


def history(tx: Tx, address: Address, limit: int) -> list[Handled]:
    """Return the chat's latest messages that have been handled, newest first."""
    sql = f"""SELECT handled_at, user_name, text, key FROM inbox
              WHERE {IN_CHAT} AND handled_at IS NOT NULL ORDER BY id DESC LIMIT ?"""
    return [Handled(*row) for row in tx.rows(sql, *address, limit)]


def recent_chats(tx: Tx, platform: str, limit: int) -> list[Address]:
    sql = "SELECT chat_id, thread_id FROM inbox WHERE platform = ? GROUP BY chat_id, thread_id ORDER BY MAX(id) DESC"
    return [Address(platform, *place) for place in tx.rows(f"{sql} LIMIT ?", platform, limit)]


def position(tx: Tx, platform: str) -> int | None:
    found: int | None = tx.value("SELECT MAX(read_to) FROM chat_positions WHERE platform = ?", platform)
    return found


def advance(tx: Tx, platform: str, position: int) -> None:
    """Record how far the platform's messages have been read. It never goes back."""
    sql = """INSERT INTO chat_positions (platform, read_to) VALUES (?, ?)
             ON CONFLICT (platform) DO UPDATE SET read_to = excluded.read_to
             WHERE excluded.read_to > chat_positions.read_to"""
    tx.rows(sql, platform, position)


def card_of_reply(tx: Tx, reply_key: str) -> str | None:
    """Return the task that a message made or changed on this board, as its reply recorded it."""
    card: str | None = tx.value("SELECT MAX(task_id) FROM outbox WHERE key = ?", reply_key)
    return card


def has_tenants_cards(tx: Tx, address: Address) -> bool:
    """Return whether the chat, in any thread, follows or was told of a tenant's task on this board."""
    sql = """SELECT 1 FROM tasks WHERE tenant IS NOT NULL AND id IN (
                 SELECT task_id FROM subscriptions WHERE platform = ? AND chat_id = ?
                 UNION SELECT task_id FROM outbox WHERE platform = ? AND chat_id = ?) LIMIT 1"""
    chat = (address.platform, address.chat_id)
    return bool(tx.rows(sql, *chat, *chat))


def note_card(tx: Tx, reply_key: str, task_id: str) -> None:
    """Record the task that a message made, on the place that is kept for its reply."""
    tx.rows("UPDATE outbox SET task_id = ? WHERE key = ?", task_id, reply_key)


def forget(tx: Tx, before: float) -> None:
    tx.rows("DELETE FROM inbox WHERE handled_at < ?", before)


def thread(tx: Tx, address: Address) -> Thread:
    rows = tx.rows(f"SELECT board, workspace, turn FROM threads WHERE {IN_CHAT}", *address)
    return Thread(*rows[0]) if rows else Thread()


def tie(tx: Tx, address: Address, tied: Thread) -> None:
    tx.rows(f"DELETE FROM threads WHERE {IN_CHAT}", *address)
    sql = "INSERT INTO threads (platform, chat_id, thread_id, board, workspace, turn) VALUES (?, ?, ?, ?, ?, ?)"
    tx.rows(sql, *address, tied.board, tied.workspace, tied.turn)
