"""What a tree, a card with a budget, and a board in one day may use before a person is asked."""

from crewboard.board import notices, pausing, task_trees
from crewboard.board.connection import Tx
from crewboard.domain.records import Task, Verdict
from crewboard.domain.spend import Spend, dollars
from crewboard.domain.states import BlockKind, Outcome

_AFRESH = "cards = 0, tokens = 0, unpriced = 0, usd = 0"


def _add(tx: Tx, task_id: str, cards: int = 0, tokens: int = 0, usd: float | None = 0) -> None:
    tx.rows(
        """INSERT INTO allowances (task_id, cards, tokens, unpriced, usd) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT (task_id) DO UPDATE SET
               cards = allowances.cards + excluded.cards, tokens = allowances.tokens + excluded.tokens,
               unpriced = allowances.unpriced + excluded.unpriced, usd = allowances.usd + excluded.usd""",
        *(task_id, cards, tokens, tokens if usd is None else 0, usd or 0),
    )


def _payers(tx: Tx, task: Task) -> list[Task]:
    """The root, and every card on the way to it that has a budget."""
    return [
        one for one in (task, *task_trees.owners(tx, task)) if not one.part_of or one.budget_usd or one.budget_tokens
    ]


def take_card(tx: Tx, owner: Task) -> str | None:
    """Count one more agent-made subtask of `owner`, or say which limit forbids it."""
    rows = tx.rows("SELECT cards, base_depth FROM allowances WHERE task_id = ?", owner.tree)
    cards, base_depth = rows[0] if rows else (0, 0)
    if cards >= tx.settings.tree_cards:
        return f"The tree reached its limit of {tx.settings.tree_cards:,} cards (setting tree_cards)."
    if owner.depth - base_depth >= tx.settings.tree_depth:
        return f"The tree reached its limit of {tx.settings.tree_depth} levels of subtasks (setting tree_depth)."
    _add(tx, owner.tree, cards=1)
    return None


def spend(tx: Tx, task: Task, used: Spend) -> None:
    for payer in _payers(tx, task):
        _add(tx, payer.id, tokens=used.tokens, usd=used.cost_usd)
    day = int(tx.now // 86400)
    tx.rows(
        """UPDATE board SET day_tokens = CASE WHEN day = ? THEN day_tokens ELSE 0 END + ?,
                            day_usd = CASE WHEN day = ? THEN day_usd ELSE 0 END + ?, day = ?""",
        *(day, used.tokens, day, used.cost_usd or 0, day),
    )
    pause_if_day_spent(tx, task)


def pause_if_day_spent(tx: Tx, task: Task) -> None:
    if (reason := day_spent(tx)) and not pausing.paused(tx):
        pausing.pause(tx, reason)
        notices.announce(
            tx, task, "paused", upward=True, text=f"the board is paused: {reason}. `kanban resume` lifts that."
        )


def tree_spent(tx: Tx, task: Task) -> Verdict | None:
    for payer in _payers(tx, task):
        if reason := _overdrawn(tx, payer):
            return Verdict(
                Outcome.LIMITED, reason, block_kind=BlockKind.LIMIT if payer.part_of else BlockKind.TREE_LIMIT
            )
    return None


def _overdrawn(tx: Tx, payer: Task) -> str | None:
    rows = tx.rows("SELECT tokens, unpriced, usd FROM allowances WHERE task_id = ?", payer.id)
    (tokens, unpriced, usd), settings = rows[0] if rows else (0, 0, 0.0), tx.settings
    whose = f"The tree of {payer.id}" if payer.part_of else "The tree"
    if tokens >= (limit := payer.budget_tokens or settings.tree_tokens):
        source = "its budget" if payer.budget_tokens else "setting tree_tokens"
        return f"{whose} used {tokens:,} tokens; its limit is {limit:,} ({source})."
    # A budget in dollars must hold for a model with no known price too, so its tokens count at the defaults' ratio.
    assumed = unpriced * settings.tree_usd / settings.tree_tokens if payer.budget_usd else 0
    if usd + assumed and usd + assumed >= (most := payer.budget_usd or settings.tree_usd):
        source = "its budget" if payer.budget_usd else "setting tree_usd"
        guess = f" That counts {unpriced:,} tokens of unknown price as {dollars(assumed)}." if assumed else ""
        return f"{whose} cost {dollars(usd + assumed)}; its limit is {dollars(most)} ({source}).{guess}"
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


def reset(tx: Tx, task: Task) -> None:
    """Give afresh the allowance that blocked this card."""
    if task.block_kind is BlockKind.TREE_LIMIT:
        depth = tx.value("SELECT MAX(depth) FROM tasks WHERE root_id = ?", task.tree) or 0
        tx.rows(f"UPDATE allowances SET {_AFRESH}, base_depth = ? WHERE task_id = ?", depth, task.tree)
    elif task.block_kind is BlockKind.LIMIT:
        spent = [(payer.id,) for payer in _payers(tx, task) if payer.part_of and _overdrawn(tx, payer)]
        tx.many(f"UPDATE allowances SET {_AFRESH} WHERE task_id = ?", spent)


def reset_day(tx: Tx) -> None:
    if day_spent(tx):
        tx.rows("UPDATE board SET day_tokens = 0, day_usd = 0")
