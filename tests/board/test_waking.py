"""A person's change to a goal runs its orchestrator again, while the subtasks go on."""

import json
import re
import threading

import pytest

from tests.support.cli import until
from tests.support.kernel import on_sqlite
from tests.support.model import call, together
from tests.support.workers import now, outcomes, reaches

pytestmark = on_sqlite


@pytest.mark.parametrize("change", ["comments", "edit", "attachment"])
def test_change_wakes_the_orchestrator_once_and_the_result_is_still_the_last_steps(
    board, model, kanban, change, tmp_path
):
    slow_may_end = threading.Event()

    def script(request):
        if request.title == "slow":
            slow_may_end.wait(120)
        if request.title != "goal":
            return call("kanban_complete", summary=f"{request.title} found")
        if request.turns == 0:
            assert "kanban_skip" not in request.tools
            return call("kanban_create", title="slow", assignee="helper") + call("kanban_complete", summary="plan")
        slow = json.loads(next(one["content"] for one in request.messages if one["role"] == "tool"))["id"]
        return together(
            call(
                "kanban_add_step",
                goal_id=request.task_id,
                title=re.search("wish-[a-z]+", request.text)[0],
                assignee="helper",
                parents=[slow],
            ),
            call("kanban_comment", task_id=request.task_id, body="Noted."),
            call("kanban_complete", summary="new plan"),
        )

    model.script = script
    board.profiles_create("orchestrator")
    board.profiles_create("helper")
    goal = board.create("goal", assignee="orchestrator")
    kanban.gateway()
    slow = until(lambda: board.list(status="running", assignee="helper"), "the step")[0]
    board.edit(goal.id, priority=3)
    assert now(board, goal).status == "todo"

    board.pause()
    if change == "comments":
        board.comment(goal.id, "Also wish-tea")
        board.comment(goal.id, "Thanks")
    elif change == "edit":
        board.edit(goal.id, body="Also wish-tea")
    else:
        (tmp_path / "wish-tea.txt").write_text("Green.")
        board.attach(goal.id, str(tmp_path / "wish-tea.txt"))
    board.resume()
    until(lambda: outcomes(board, goal) == ["completed"] * 2, "the second plan")
    assert now(board, slow).status == "running"
    slow_may_end.set()

    assert reaches(board, goal, "done").result == "wish-tea found"
    assert len(board.runs(goal.id)) == 2
