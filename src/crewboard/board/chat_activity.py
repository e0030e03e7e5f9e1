"""The work that chats are watching: turns that run, and goals with the messages that show their progress."""

from typing import NamedTuple

from crewboard.board import empty_notices
from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import Address


class Shown(NamedTuple):
    """A goal's progress message, as a chat last got it."""

    message_id: str  # "" once the platform has refused it
    digest: str
    shown_at: float


def running_turns(tx: Tx) -> list[tuple[Address, str]]:
    """Return the chat of each turn that runs, with the key of the reply to the latest message that it was given."""
    turns = tx.column("SELECT id FROM tasks WHERE status = 'running' AND ending IS NULL AND kind = 'chat_turn'")
    sql = """SELECT platform, chat_id, thread_id, key FROM outbox
             WHERE task_id = ? AND key IS NOT NULL ORDER BY id DESC LIMIT 1"""
    return [(Address(*address), key) for turn in turns for *address, key in tx.rows(sql, turn)]


def watched_goals(tx: Tx, platform: str) -> list[tuple[str, Address]]:
    """Return each unfinished task with subtasks that a chat hears of, and each whose message lacks its end."""
    sql = """SELECT task_id, platform, chat_id, thread_id FROM subscriptions JOIN tasks ON id = task_id
             WHERE platform = ? AND ending IS NULL
               AND EXISTS (SELECT 1 FROM tasks AS step WHERE step.part_of = tasks.id)
             UNION
             SELECT task_id, platform, chat_id, thread_id FROM progress_messages JOIN tasks ON id = task_id
             WHERE platform = ? AND is_final = 0 AND ending IS NOT NULL"""
    return [(task_id, Address(*address)) for task_id, *address in tx.rows(sql, platform, platform)]


def shown(tx: Tx, task_id: str, to: Address) -> Shown | None:
    sql = f"SELECT message_id, digest, shown_at FROM progress_messages WHERE task_id = ? AND {IN_CHAT}"
    rows = tx.rows(sql, task_id, *to)
    return Shown(*rows[0]) if rows else None


def record(tx: Tx, task_id: str, to: Address, message_id: str, digest: str, *, is_final: bool) -> None:
    """Record what the chat's message says now."""
    if message_id and not shown(tx, task_id, to):
        empty_notices.stand_for(tx, task_id, to, message_id)
    tx.rows(f"DELETE FROM progress_messages WHERE task_id = ? AND {IN_CHAT}", task_id, *to)
    sql = """INSERT INTO progress_messages
             (task_id, platform, chat_id, thread_id, message_id, digest, shown_at, is_final)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
    tx.rows(sql, task_id, *to, message_id, digest, tx.now, int(is_final))
