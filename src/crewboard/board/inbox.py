"""Chat messages as they arrived, and what each chat is tied to. These are in the home's database."""

from dataclasses import dataclass
from typing import NamedTuple

from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import Address, Incoming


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
    sql = """INSERT INTO inbox
                 (platform, chat_id, thread_id, key, user_id, user_name, text, reply_to, created_at, sent_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"""
    tx.rows(sql, *message.address, *message._replace(stored_at=tx.now)[1:])
    tx.changed = True


def waiting_addresses(tx: Tx) -> list[Address]:
    sql = "SELECT DISTINCT platform, chat_id, thread_id FROM inbox WHERE handled_at IS NULL"
    return [Address(*row) for row in tx.rows(sql)]


def waiting_from(tx: Tx, address: Address, limit: int) -> list[Incoming]:
    sql = f"""SELECT key, user_id, user_name, text, reply_to, created_at, sent_at FROM inbox
              WHERE handled_at IS NULL AND {IN_CHAT} ORDER BY id LIMIT ?"""
    return [Incoming(address, *row) for row in tx.rows(sql, *address, limit)]


def mark_handled(tx: Tx, message: Incoming) -> None:
    sql = "UPDATE inbox SET handled_at = ? WHERE platform = ? AND key = ?"
    tx.rows(sql, tx.now, message.address.platform, message.key)


def history(tx: Tx, address: Address, limit: int) -> list[Handled]:
    """Return the chat's latest messages that have been handled, newest first."""
    sql = f"""SELECT handled_at, user_name, text, key FROM inbox
              WHERE {IN_CHAT} AND handled_at IS NOT NULL ORDER BY id DESC LIMIT ?"""
    return [Handled(*row) for row in tx.rows(sql, *address, limit)]


def latest_keys(tx: Tx, platform: str, limit: int) -> dict[Address, str]:
    """Return the key of the newest message of each of the platform's `limit` most recent chats."""
    sql = """SELECT chat_id, thread_id, key FROM inbox
             WHERE id IN (SELECT MAX(id) FROM inbox WHERE platform = ? GROUP BY chat_id, thread_id)
             ORDER BY id DESC LIMIT ?"""
    return {Address(platform, chat_id, thread_id): key for chat_id, thread_id, key in tx.rows(sql, platform, limit)}


def card_of_reply(tx: Tx, reply_key: str) -> str | None:
    """Return the task that a message made or changed on this board, as its reply recorded it."""
    card: str | None = tx.value("SELECT MAX(task_id) FROM outbox WHERE key = ?", reply_key)
    return card


def forget(tx: Tx, before: float) -> None:
    tx.rows("DELETE FROM inbox WHERE handled_at < ?", before)


def thread(tx: Tx, address: Address) -> Thread:
    rows = tx.rows(f"SELECT board, workspace, turn FROM threads WHERE {IN_CHAT}", *address)
    return Thread(*rows[0]) if rows else Thread()


def tie(tx: Tx, address: Address, tied: Thread) -> None:
    tx.rows(f"DELETE FROM threads WHERE {IN_CHAT}", *address)
    sql = "INSERT INTO threads (platform, chat_id, thread_id, board, workspace, turn) VALUES (?, ?, ?, ?, ?, ?)"
    tx.rows(sql, *address, tied.board, tied.workspace, tied.turn)
