"""What a tree, a task with a budget, and a board in one day may use before a person is asked."""

from crewboard.board import notices, pausing, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain import clock
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task, Verdict
from crewboard.domain.spend import Spend
from crewboard.domain.states import BlockKind, Outcome

_UNUSED = "cards = 0, tokens = 0, unpriced = 0, usd = 0, assumed = 0"


def _add(tx: Tx, task_id: str, cards: int = 0, tokens: int = 0, usd: float | None = 0) -> None:
    tx.rows(
        """INSERT INTO allowances (task_id, cards, tokens, unpriced, usd) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT (task_id) DO UPDATE SET
               cards = allowances.cards + excluded.cards, tokens = allowances.tokens + excluded.tokens,
               unpriced = allowances.unpriced + excluded.unpriced, usd = allowances.usd + excluded.usd""",
        *(task_id, cards, tokens, tokens if usd is None else 0, usd or 0),
    )


def _payers(tx: Tx, task: Task) -> list[Task]:
    """Return the root, and every task on the way to it that has a budget."""
    return [
        one for one in (task, *task_trees.owners(tx, task)) if not one.part_of or one.budget_usd or one.budget_tokens
    ]


def take_card(tx: Tx, owner: Task) -> Reason | None:
    """Count one more agent-made subtask of `owner`, or say which limit forbids it."""
    cards = tx.value("SELECT MAX(cards) FROM allowances WHERE task_id = ?", owner.tree) or 0
    if cards >= tx.settings.tree_cards:
        return Reason(Code.TREE_CARDS, limit=tx.settings.tree_cards)
    if is_at_depth_limit(tx, owner):
        return Reason(Code.TREE_DEPTH, limit=tx.settings.tree_depth)
    _add(tx, owner.tree, cards=1)
    return None


def is_at_depth_limit(tx: Tx, task: Task) -> bool:
    """Return whether the task is as deep in its tree as agents may go."""
    if task.depth < tx.settings.tree_depth:
        return False
    base_depth = tx.value("SELECT MAX(base_depth) FROM allowances WHERE task_id = ?", task.tree) or 0
    return task.depth - int(base_depth) >= tx.settings.tree_depth


def spend(tx: Tx, task: Task, used: Spend) -> None:
    for payer in _payers(tx, task):
        _add(tx, payer.id, tokens=used.tokens, usd=used.cost_usd)
    day = clock.day(tx.now)
    tx.rows(
        """UPDATE board SET day_tokens = CASE WHEN day = ? THEN day_tokens ELSE 0 END + ?,
                            day_usd = CASE WHEN day = ? THEN day_usd ELSE 0 END + ?, day = ?""",
        *(day, used.tokens, day, used.cost_usd or 0, day),
    )
    pause_if_day_spent(tx, task)


def assume(tx: Tx, task: Task, tokens: int, unpriced: int) -> None:
    """Count tokens that an agent has not reported, and those of them with no price. A report takes them back."""
    changes = [(tokens, unpriced, payer.id) for payer in _payers(tx, task)]
    tx.many("UPDATE allowances SET assumed = assumed + ?, unpriced = unpriced + ? WHERE task_id = ?", changes)


def pause_if_day_spent(tx: Tx, task: Task) -> None:
    reason = day_spent(tx)
    if reason and not pausing.paused(tx):
        pausing.pause(tx, reason)
        notice = Reason(Code.PAUSE_NOTICE, reason=reason)
        notices.announce(tx, task, NoticeKind.PAUSED, upward=True, text=str(notice), cause=notice)


def tree_spent(tx: Tx, task: Task) -> Verdict | None:
    """Return the verdict for a task whose tree, or an owner with a budget, is over its limit."""
    for payer in _payers(tx, task):
        if reason := _overdrawn(tx, payer):
            kind = BlockKind.LIMIT if payer.part_of else BlockKind.TREE_LIMIT
            return Verdict.because(Outcome.LIMITED, reason, kind)
    return None


def _overdrawn(tx: Tx, payer: Task) -> Reason | None:
    rows = tx.rows("SELECT tokens, unpriced, usd, assumed FROM allowances WHERE task_id = ?", payer.id)
    tokens, unpriced, usd, assumed = rows[0] if rows else (0, 0, 0.0, 0)
    return _over_tokens(tx, payer, tokens, assumed) or _over_usd(tx, payer, usd, unpriced)


def _over_tokens(tx: Tx, payer: Task, counted: int, assumed: int) -> Reason | None:
    assumed = max(assumed, 0) if payer.budget_tokens else 0
    used = counted + assumed
    limit = payer.budget_tokens or tx.settings.tree_tokens
    if used < limit:
        return None
    if payer.part_of:
        code = Code.SUBTREE_BUDGET_TOKENS if payer.budget_tokens else Code.SUBTREE_TOKENS
    else:
        code = Code.BUDGET_TOKENS if payer.budget_tokens else Code.TREE_TOKENS
    reason = Reason(code, task=payer.id, used=used, limit=limit)
    if assumed:
        return Reason(Code.WITH_ASSUMED_TOKENS, reason=reason, tokens=assumed)
    return reason


def _over_usd(tx: Tx, payer: Task, priced: float, unpriced: int) -> Reason | None:
    # A budget in dollars must hold for a model with no known price too, so its tokens count at the defaults' ratio.
    assumed = unpriced * tx.settings.tree_usd / tx.settings.tree_tokens if payer.budget_usd else 0
    used = priced + assumed
    limit = payer.budget_usd or tx.settings.tree_usd
    if not used or used < limit:
        return None
    if payer.part_of:
        code = Code.SUBTREE_BUDGET_USD if payer.budget_usd else Code.SUBTREE_USD
    else:
        code = Code.BUDGET_USD if payer.budget_usd else Code.TREE_USD
    reason = Reason(code, task=payer.id, used=used, limit=limit)
    if assumed:
        return Reason(Code.WITH_UNPRICED_TOKENS, reason=reason, tokens=unpriced, usd=assumed)
    return reason


def day_spent(tx: Tx) -> Reason | None:
    """Return which daily limit the board has reached, or None."""
    day, tokens, usd = tx.rows("SELECT day, day_tokens, day_usd FROM board")[0]
    if day != clock.day(tx.now):
        return None
    if tokens >= tx.settings.daily_tokens:
        return Reason(Code.DAILY_TOKENS, used=tokens, limit=tx.settings.daily_tokens)
    if usd and usd >= tx.settings.daily_usd:
        return Reason(Code.DAILY_USD, used=usd, limit=tx.settings.daily_usd)
    return None


def reset(tx: Tx, task: Task) -> None:
    """Reset the limit that blocked this task."""
    if task.block_kind is BlockKind.TREE_LIMIT:
        depth = tx.value("SELECT MAX(depth) FROM tasks WHERE root_id = ?", task.tree) or 0
        tx.rows(f"UPDATE allowances SET {_UNUSED}, base_depth = ? WHERE task_id = ?", depth, task.tree)
        tx.lifted_usd += tasks.get(tx, task.tree).budget_usd or tx.settings.tree_usd
    elif task.block_kind is BlockKind.LIMIT:
        spent = [payer for payer in _payers(tx, task) if payer.part_of and _overdrawn(tx, payer)]
        tx.many(f"UPDATE allowances SET {_UNUSED} WHERE task_id = ?", [(payer.id,) for payer in spent])
        tx.lifted_usd += sum(payer.budget_usd or tx.settings.tree_usd for payer in spent)


def reset_day(tx: Tx) -> None:
    if day_spent(tx):
        tx.rows("UPDATE board SET day_tokens = 0, day_usd = 0")
        tx.lifted_usd += tx.settings.daily_usd
