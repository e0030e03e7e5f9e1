from crewboard.board import events, queue, runs, transitions
from crewboard.services import capacity
from crewboard.store.sqlite import Sqlite
from tests.support.kernel import card, on_sqlite, statuses

# One row, and an index that holds only the live runs.
SMALL = ("SCAN board", "SCAN outages", "SCAN runs USING INDEX runs_live")


@on_sqlite
def test_no_step_of_a_hand_off_scans_the_board(board, start, monkeypatch):
    board.init()
    queries, rows = {}, Sqlite.rows

    def recorded(database, sql, *parameters):
        queries[sql] = parameters
        return rows(database, sql, *parameters)

    monkeypatch.setattr(Sqlite, "rows", recorded)
    root = card(board, idempotency_key="once")
    child = card(board, "child", root)
    planner = start(root)
    first, second = card(planner), card(planner)
    planner.link(first.id, second.id)
    planner.complete()
    board.complete([first.id, second.id], summary="done")
    board.context(child.id)
    with board.write() as tx:
        transitions.wake_due(tx)
        assert queue.next_card(tx, capacity.ProfileCache(board.home, board.settings, {}).crew(1)).id == child.id
        queue.next_timer(tx), queue.retrying(tx), runs.live(tx), events.since(tx, events.latest_id(tx))
    assert statuses(board, root) == "done"
    with board.read() as tx:
        plans = {sql: tx.rows(f"EXPLAIN QUERY PLAN {sql}", *values) for sql, values in list(queries.items())}
    steps = [(step[3], sql) for sql, plan in plans.items() for step in plan]
    assert len(steps) > 25
    assert [(step, sql) for step, sql in steps if step.startswith("SCAN") and step not in SMALL] == []
    assert [sql for step, sql in steps if "TEMP B-TREE" in step and "status = 'ready'" in sql] == []
    # SQLite calls it a search when it walks all of an index for `task_id IS NOT NULL`.
    assert [sql for step, sql in steps if "events_of_task (task_id>?)" in step] == []
