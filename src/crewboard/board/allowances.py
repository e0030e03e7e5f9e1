"""What a tree, and a board in one day, may use before a person is asked."""

from crewboard.board import state
from crewboard.board.connection import Tx
from crewboard.domain.records import Task


def _used(tx: Tx, root_id: str) -> tuple[int, int, float, int]:
    rows = tx.rows("SELECT cards, tokens, usd, base_depth FROM allowances WHERE root_id = ?", root_id)
    return rows[0] if rows else (0, 0, 0.0, 0)


def _add(tx: Tx, root_id: str, cards: int = 0, tokens: int = 0, usd: float = 0.0) -> None:
    tx.rows(
        """INSERT INTO allowances (root_id, cards, tokens, usd) VALUES (?, ?, ?, ?)
           ON CONFLICT (root_id) DO UPDATE SET cards = allowances.cards + excluded.cards,
               tokens = allowances.tokens + excluded.tokens, usd = allowances.usd + excluded.usd""",
        *(root_id, cards, tokens, usd),
    )


def take_card(tx: Tx, owner: Task) -> str | None:
    """Count one more agent-made subtask of `owner`, or say which limit forbids it."""
    cards, _, _, base_depth = _used(tx, owner.tree)
    if cards >= tx.settings.tree_cards:
        return f"The tree reached its limit of {tx.settings.tree_cards:,} cards (setting tree_cards)."
    if owner.depth - base_depth >= tx.settings.tree_depth:
        return f"The tree reached its limit of {tx.settings.tree_depth} levels of subtasks (setting tree_depth)."
    _add(tx, owner.tree, cards=1)
    return None


def spend(tx: Tx, task: Task, tokens: int, usd: float) -> None:
    _add(tx, task.tree, tokens=tokens, usd=usd)
    day = int(tx.now // 86400)
    tx.rows(
        """UPDATE board SET day_tokens = CASE WHEN day = ? THEN day_tokens ELSE 0 END + ?,
                            day_usd = CASE WHEN day = ? THEN day_usd ELSE 0 END + ?, day = ?""",
        *(day, tokens, day, usd, day),
    )
    if reason := day_spent(tx):
        state.pause(tx, reason)


def tree_spent(tx: Tx, task: Task) -> str | None:
    _, tokens, usd, _ = _used(tx, task.tree)
    if tokens >= tx.settings.tree_tokens:
        return f"The tree used {tokens:,} tokens; its limit is {tx.settings.tree_tokens:,} (setting tree_tokens)."
    if usd and usd >= tx.settings.tree_usd:
        return f"The tree cost ${usd:.2f}; its limit is ${tx.settings.tree_usd:.2f} (setting tree_usd)."
    return None


def day_spent(tx: Tx) -> str | None:
    day, tokens, usd = tx.rows("SELECT day, day_tokens, day_usd FROM board")[0]
    if day != int(tx.now // 86400):
        return None
    if tokens >= tx.settings.daily_tokens:
        return f"it used {tokens:,} tokens today, and daily_tokens is {tx.settings.daily_tokens:,}"
    if usd and usd >= tx.settings.daily_usd:
        return f"it cost ${usd:.2f} today, and daily_usd is {tx.settings.daily_usd:.2f}"
    return None


def grant_tree(tx: Tx, root_id: str) -> None:
    depth = tx.value("SELECT MAX(depth) FROM tasks WHERE root_id = ?", root_id) or 0
    tx.rows("UPDATE allowances SET cards = 0, tokens = 0, usd = 0, base_depth = ? WHERE root_id = ?", depth, root_id)


def grant_day(tx: Tx) -> None:
    if day_spent(tx):
        tx.rows("UPDATE board SET day_tokens = 0, day_usd = 0")
