"""What only a chat turn's own agent is told. It is kept out of the task's body, which other workers read."""

from crewboard.board.connection import Tx


def keep(tx: Tx, task_id: str, text: str) -> None:
    tx.rows("INSERT INTO chat_contexts (task_id, text) VALUES (?, ?)", task_id, text)


def of(tx: Tx, task_id: str) -> str:
    return str(tx.value("SELECT MAX(text) FROM chat_contexts WHERE task_id = ?", task_id) or "")
