"""The language that each chat's people last wrote in. It is in the home's database, and a chat's threads share it."""

from crewboard.board.connection import Tx
from crewboard.domain.chat import Address


def of(tx: Tx, address: Address) -> str | None:
    sql = "SELECT MAX(language) FROM chat_languages WHERE platform = ? AND chat_id = ?"
    language: str | None = tx.value(sql, address.platform, address.chat_id)
    return language


def keep(tx: Tx, address: Address, language: str) -> None:
    sql = """INSERT INTO chat_languages (platform, chat_id, language) VALUES (?, ?, ?)
             ON CONFLICT (platform, chat_id) DO UPDATE SET language = excluded.language"""
    tx.rows(sql, address.platform, address.chat_id, language)
