import pytest

from crewboard import Outcome
from crewboard.domain.errors import Conflict, RunOver
from crewboard.domain.spend import Spend
from crewboard.runs import finalize, reporting
from tests.support.kernel import card, end, kinds, latest, statuses


def test_graph_is_held_until_its_builder_completes_and_delivers_its_last_cards(board, start):
    root = card(board)
    after = card(board, "after", root)
    planner = start(root)
    synthesis = card(planner, "synthesis", root)
    research = [card(planner, f"research {n}") for n in range(2)]
    for task in research:
        planner.link(task.id, synthesis.id)
    assert statuses(board, synthesis, *research) == "todo todo todo"
    assert board.why(research[0].id).reason.startswith(f"held until {root.id}")
    planner.complete(summary="planned")
    assert statuses(board, root, synthesis, *research) == "todo todo ready ready"
    board.complete([task.id for task in research], summary="notes")
    assert (statuses(board, root, after), board.show(root.id).progress) == ("todo todo", (2, 3))
    start(synthesis).complete(summary="the report")
    assert statuses(board, root, after) == "done ready"
    assert latest(board, root).result == "the report"
    assert [run.summary for run in board.runs(root.id)] == ["planned"]


def test_a_goal_with_several_answers_gives_each_under_its_title_and_one_with_none_keeps_its_summary(board, start):
    for summaries, result in [(["A", "B"], "## part 0\n\nA\n\n## part 1\n\nB"), ([None], "planned")]:
        root = card(board)
        planner = start(root)
        parts = [card(planner, f"part {number}") for number in range(len(summaries))]
        planner.complete(summary="planned")
        for part, summary in zip(parts, summaries, strict=True):
            board.complete(part.id, summary=summary)
        assert latest(board, root).result == result


def test_waiting_card_runs_again_when_each_subtask_has_ended_well_or_not(board, start):
    planner = start(root := card(board))
    with pytest.raises(Conflict, match="nothing to wait for"):
        planner.wait()
    good, bad = card(planner, "good"), card(planner, "bad")
    planner.wait(summary="my plan")
    board.complete(good.id, summary="found it")
    assert bad.id in board.why(root.id).reason
    board.cancel(bad.id)
    again = start(root)
    assert all(part in again.context() for part in ("my plan", "found it", "bad (cancelled)"))
    assert again.complete(summary="merged")[0].status == "done"


@pytest.mark.parametrize("while_held", [True, False])
def test_cancelled_subtask_makes_its_owner_ask(board, start, while_held):
    planner = start(root := card(board))
    subtask = card(planner)
    steps = [lambda: planner.complete(summary="planned"), lambda: board.cancel(subtask.id)]
    for step in reversed(steps) if while_held else steps:
        step()
    assert subtask.id in latest(board, root).block_reason
    assert board.unblock(root.id)[0].status == "done"


def test_ideas_and_unassigned_subtasks_do_not_hold_their_owner(board, start):
    planner = start(root := card(board))
    idea, loose = card(planner, triage=True), card(planner, assignee=None)
    board.cancel(card(planner, assignee=None).id)
    planner.complete()
    assert statuses(board, root, idea, loose) == "done triage ready"


def test_fresh_start_cancels_the_half_built_graph_and_a_replayed_call_makes_one_card(board, start):
    planner = start(root := card(board))
    half = card(planner, idempotency_key="call-1")
    assert card(planner, idempotency_key="call-1").id == half.id
    end(planner)
    assert statuses(board, root, half) == "ready todo"
    again = start(root)
    whole = card(again, idempotency_key="call-1")
    again.complete()
    assert statuses(board, root, half, whole) == "todo archived ready"


def test_cancel_takes_running_and_held_subtasks(board, start):
    planner = start(root := card(board))
    middle = card(planner)
    planner.complete()
    worker = start(middle)
    leaf = card(worker)
    board.cancel(root.id)
    assert statuses(board, root, middle, leaf) == "archived archived archived"
    with pytest.raises(RunOver):
        worker.complete()


def test_cycle_through_a_subtask_is_refused(board, start):
    root = card(board)
    after = card(board, "after", root)
    planner = start(root)
    subtask = card(planner)
    for close_the_loop in (
        lambda: card(planner, "loop", after),
        lambda: card(planner, "an idea, until it is promoted", after, triage=True),
        lambda: planner.link(after.id, subtask.id),
    ):
        with pytest.raises(Conflict, match="cycle"):
            close_the_loop()


def test_card_cannot_wait_for_a_subtask_that_it_still_holds(board, start):
    root, before, after = card(board), card(board), card(board)
    subtask = card(start(root))
    board.link(subtask.id, after.id)
    board.link(before.id, root.id)
    for parent, child in ((subtask, root), (after, root), (subtask, before), (after, before)):
        with pytest.raises(Conflict, match="cycle"):
            board.link(parent.id, child.id)


def test_tree_that_finished_under_a_hold_completes_once(board, start):
    planner = start(root := card(board))
    middle = card(planner)
    planner.complete()
    deputy = start(middle)
    leaf = card(deputy)
    deputy.complete()
    worker = start(leaf)
    board.block(root.id, "wait")
    worker.complete(summary="leaf's work")
    assert statuses(board, root, middle) == "blocked todo"
    board.unblock(root.id)
    assert kinds(board, root).count("completed") == 1


@pytest.mark.parametrize(("setting", "limit", "made"), [("tree_cards", 6, 6), ("tree_depth", 2, 6)])
def test_tree_that_always_grows_stops_at_its_limit_with_one_question(board, start, setting, limit, made):
    board.config_set(setting, str(limit))
    root = card(board)
    while ready := board.list(status="ready"):
        worker = start(ready[0])
        try:
            card(worker), card(worker)
            worker.complete()
        except RunOver:
            end(worker)
    cards = board.list()
    assert len(cards) == 1 + made
    assert sum(kinds(board, task).count("blocked") for task in cards) == 1
    assert setting in latest(board, root).block_reason
    board.unblock(root.id)
    assert card(start(board.list(status="ready")[0])).depth == 3


@pytest.mark.parametrize(("setting", "tokens", "usd"), [("tree_tokens", 10, None), ("tree_usd", 1, 10.0)])
def test_tree_that_spends_its_budget_asks_once_and_is_granted_it_afresh(board, start, setting, tokens, usd):
    board.config_set(setting, "20")
    planner = start(root := card(board))
    subtasks = [card(planner) for _ in range(3)]
    planner.complete()
    workers = [start(task) for task in subtasks[:2]]
    for worker in workers:
        assert reporting.limit_reached(worker) is None
        reporting.record_request(worker, "small", Spend(1, tokens, 0, usd))
    for worker in workers:
        finalize.finish(worker, worker.run_id, reporting.limit_reached(worker))
    assert statuses(board, root, *subtasks) == "blocked todo todo todo"
    assert setting in board.why(subtasks[2].id).reason
    board.unblock(root.id)
    assert reporting.limit_reached(start(subtasks[0])) is None


def test_run_stops_at_its_request_limit(board, start):
    board.config_set("run_requests", "2")
    worker = start(task := card(board))
    for _ in range(2):
        assert reporting.limit_reached(worker) is None
        reporting.record_request(worker, "small", Spend(1, 7, 3, 0.25))
    finalize.finish(worker, worker.run_id, reporting.limit_reached(worker))
    (run,) = board.runs(task.id)
    assert (run.outcome, run.input_tokens, run.output_tokens, run.cost_usd) == ("limited", 14, 6, 0.5)
    assert "run_requests" in latest(board, task).block_reason


def test_board_pauses_at_its_daily_limit_until_resumed(board, start, advance):
    board.config_set("daily_tokens", "100")
    worker = start(task := card(board))
    reporting.record_request(worker, "small", Spend(1, 99, 0, None))
    advance(86400)
    reporting.record_request(worker, "small", Spend(1, 99, 0, None))
    assert board.stats().paused is None
    reporting.record_request(worker, "small", Spend(1, 0, 1, None))
    assert reporting.limit_reached(worker).outcome is Outcome.RECLAIMED
    end(worker, Outcome.RECLAIMED)
    with pytest.raises(Conflict, match="daily_tokens"):
        board.claim(task.id)
    board.resume()
    assert reporting.limit_reached(start(task)) is None


def two_steps(board):
    made = board.workflow("steps: {a: {assignee: writer}, b: {assignee: writer, needs: [a]}}")
    return [board.show(one).task for one in (made.id, *made.steps["a"], *made.steps["b"])]


def test_retry_of_a_workflows_root_reopens_its_cancelled_steps_or_else_all(board):
    root, a, b = two_steps(board)
    board.complete(a.id)
    board.cancel(root.id)
    board.retry(root.id)
    assert statuses(board, root, a, b) == "todo done ready"
    board.complete(b.id)
    assert statuses(board, root) == "done"
    board.retry(root.id, fresh=True)
    assert statuses(board, root, a, b) == "todo ready todo"


def test_question_about_a_cancelled_step_names_what_needs_it_and_ends_with_its_retry(board):
    root, a, b = two_steps(board)
    board.cancel(a.id)
    assert f"{b.id} needs it" in board.why(root.id).reason
    board.retry(a.id)
    board.complete([a.id, b.id])
    assert statuses(board, root) == "done"


def test_steps_that_a_root_reopens_keep_their_holds_and_start_times(board):
    options = {"a": "initial_status: blocked", "b": "at: 2h", "c": "triage: true", "d": "priority: 1"}
    made = board.workflow("steps:\n" + "".join(f"  {k}: {{assignee: writer, {v}}}\n" for k, v in options.items()))
    board.cancel(made.id)
    board.retry(made.id)
    assert [board.show(step).task.status for [step] in made.steps.values()] == ["blocked", "todo", "triage", "ready"]


def test_losers_of_a_quorum_are_not_missed_and_lose_again_in_a_rerun(board):
    made = board.workflow("""steps:
      a: {assignee: writer}
      b: {assignee: writer}
      join: {assignee: writer, needs: [a, b], quorum: 1, cancel_rest: true}
      z: {assignee: writer, needs: [join]}""")
    a, b, join, z = (board.show(step).task for [step] in made.steps.values())
    board.complete(a.id)
    board.claim(join.id)
    board.complete(join.id)
    board.cancel(z.id)
    board.retry(z.id)
    board.complete(z.id)
    assert board.show(made.id).task.status == "done"
    board.retry(made.id)
    board.complete(a.id)
    assert statuses(board, b, join) == "archived ready"


def test_workers_card_that_lost_its_assignee_is_not_retried_as_a_workflows_root(board, start):
    worker = start(task := card(board))
    part = card(worker, "part")
    worker.block(task.id, "Go on?")
    board.assign(task.id, "none")
    board.retry(task.id)
    assert (statuses(board, task, part), board.show(task.id).task.awaiting) == ("ready todo", None)


def test_show_says_when_progress_is_that_of_children(board, start, kanban):
    root = card(board)
    card(board, "after", root)
    assert "0/1 children done" in kanban("show", root.id)
    card(start(root), "step")
    assert "0/1 done" in kanban("show", root.id)
