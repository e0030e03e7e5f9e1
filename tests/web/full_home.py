"""A home in which every view has something to show."""

from pathlib import Path

from crewboard import Board
from crewboard.board import spending
from crewboard.domain.spend import Spend

PROFILES = ("researcher", "writer", "coder")


def fill(board, repo):
    """Fill the home and leave its board paused. Return a goal, and a card of each state by that state's name."""
    for name in PROFILES:
        board.profiles_create(name)
    board.users_add("mia", access="member", tenant=["acme"])
    board.boards_create("marketing")
    board.projects_add(str(repo), name="shop")
    board.cron_add("0 8 * * 1", "Weekly summary of competitors' prices", assignee="researcher", name="prices")
    board.memory_add("Acme wants British spelling.", profile="writer", tenant="acme")

    goal = board.goal("Compare three suppliers of oat milk", tenant="acme")
    with _worker(board, goal) as worker:
        done = worker.create("Collect the suppliers' price lists", assignee="researcher")
        later = worker.create("Write the comparison", assignee="writer", parents=[done.id])
        worker.complete(summary="The prices come first.")
    with _worker(board, done) as worker:
        worker.complete(summary="**Three** lists, from [their sites](https://example.com).")
    with _worker(board, later) as worker:
        worker.block(later.id, "Should prices include delivery?", choices=["Yes", "No"])
    board.comment(later.id, "Keep it to one page.")

    review = board.create("Round the basket's total", assignee="coder", workspace=f"worktree:{repo}", reviewer="human")
    folder = Path(board.claim(review.id).workspace_path)
    (folder / "basket.py").write_text(
        'def total(prices):\n    """In cents."""\n    return round(sum(prices), 2)  # once\n'
    )
    board.complete(review.id, summary="The total is now rounded once, at the end.")

    running = board.create("整理本周的客户反馈", assignee="researcher", tenant="acme")
    board.claim(running.id)
    cards = {
        "goal": goal,
        "done": done,
        "question": later,
        "review": review,
        "running": running,
        "todo": board.create("Answer the most common complaints", assignee="writer", parents=[running.id]),
        "ready": board.create("Update the returns policy", assignee="writer", priority=2),
        "triage": board.create("A loyalty card?", triage=True),
        "held": board.create("Announce the new prices", assignee="writer", initial_status="blocked"),
    }
    board.pause()
    return cards


def _worker(board, card):
    claimed = board.claim(card.id)
    with board.write() as tx:
        spending.record(tx, claimed, claimed.assignee, Spend(3, 24_000, 1_800, 0.11))
    return Board(board.board, run_id=claimed.current_run_id)
