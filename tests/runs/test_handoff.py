# ruff: noqa: F811
from crewboard import Task
from crewboard.board import comments, tasks, transitions
from tests.support.kernel import board, card, end, on_sqlite, start  # noqa: F401


def test_hand_off_holds_parents_attempts_and_the_answer(board, start):
    parent = card(board, "research")
    task = card(board, "write", parent, body="Two pages.")
    start(parent).complete(summary="three sources", metadata={"语言": "中文"})
    end(start(task), error="out of memory")
    start(task).block(task.id, "Which tone?")
    board.answer(task.id, "Formal.")
    context = start(task).context()
    assert context == board.context(task.id)
    workspace = board.show(parent.id).task.workspace_path
    for part in ("Two pages.", "three sources", '{"语言": "中文"}', workspace, "out of memory", "Which tone?"):
        assert part in context
    assert context.index("ada (a person):\nFormal.\n") < context.index("## Brief")


def test_crowded_hand_off_fits_names_every_parent_and_keeps_the_latest_answer(board, start):
    parents = [card(board, f"parent {n}") for n in range(50)]
    board.complete([parent.id for parent in parents], summary="finding " * 1000)
    worker = start(task := card(board, "join", *parents, body="brief " * 100_000))
    board.comment(task.id, "Use the blue one.")
    with board.write() as tx:
        for _ in range(500):
            comments.add(tx, task.id, "writer", "chatter " * 200, worker.run_id)
    for budget in (40_000, 8000):
        board.config_set("context_chars", str(budget))
        context = board.context(task.id)
        assert len(context) <= budget
        assert all(part in context for part in ("Use the blue one.", "470 more", *(one.id for one in parents)))


@on_sqlite
def test_join_of_ten_thousand_parents_fits_and_starts_last(board):
    with board.write() as tx:
        for _ in range(10_000):
            transitions.add(tx, Task(tasks.new_id(tx), "part"), [])
        ids = tx.column("SELECT id FROM tasks")
    join = board.create("join", parents=ids)
    assert board.why(join.id).reason.endswith("and 9,997 more")
    board.complete(ids[1:], result="a finding")
    assert board.why(join.id).reason == f"waiting for {ids[0]} (ready)"
    board.complete(ids[0])
    context = board.context(board.claim(join.id).id)
    assert len(context) <= 40_000
    assert "9,500 more are left out" in context
