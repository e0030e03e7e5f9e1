import pytest

from crewboard import CrewboardError, Outcome
from crewboard.board import budgets, hosts, tasks
from crewboard.domain.errors import Conflict, Invalid, NotFound
from crewboard.domain.spend import Spend
from crewboard.runs import finalize, reporting
from tests.support.kernel import card, end, kinds, latest, on_sqlite


def spend(board, task, tokens):
    with board.write() as tx:
        budgets.spend(tx, tasks.get(tx, task.id), Spend(1, tokens))


def test_options_are_changed_and_removed(board, home):
    (home / "profiles/writer/skills/style").mkdir(parents=True)
    (home / "profiles/writer/skills/style/SKILL.md").write_text("---\nname: style\ndescription: Short.\n---\nBe short.")
    task = card(board, budget=5)
    options = {"verify": "true", "reviewer": "Human", "model": "ollama:big", "max_runtime": "2m", "max_retries": 4}
    board.edit(task.id, budget="9k", skills="style", **options)
    edited = latest(board, task)
    assert (edited.budget_usd, edited.budget_tokens, edited.skills) == (None, 9000, ["style"])
    assert (edited.verify, edited.reviewer, edited.model) == ("true", "human", "ollama:big")
    assert (edited.max_runtime_seconds, edited.max_retries) == (120, 4)

    board.edit(task.id, clear=["budget", "--skill", "Max-Runtime", "max_retries", "verify", "reviewer", "model"])
    task.budget_usd = None
    assert latest(board, task) == task


def test_bad_edit_names_its_cause_and_changes_nothing(board):
    task = card(board, "join", card(board), card(board))
    for options, error, cause in [
        ({"budget": "lots"}, Invalid, "not a budget"),
        ({"verify": " "}, Invalid, "empty"),
        ({"model": "deepsek:chat"}, Invalid, 'Did you mean "deepseek"'),
        ({"reviewer": "writer"}, Invalid, "its own work"),
        ({"skills": ["none"]}, (Invalid, NotFound), "none"),
        ({"quorum": 3}, Invalid, "never be met by 2 parents"),
        ({"branch": "fix"}, Invalid, "Only a worktree"),
        ({"tenant": "acme"}, Invalid, 'no option "tenant"'),
        ({"clear": "verfy"}, Invalid, 'Did you mean "verify"'),
        ({"clear": "budget", "budget": 5}, Invalid, "both set and cleared"),
    ]:
        with pytest.raises(error, match=cause):
            board.edit(task.id, title="changed", **options)
    assert latest(board, task) == task
    assert "edited" not in kinds(board, task)


def test_workspace_changes_only_before_the_first_run(board, start, repo, tmp_path):
    task = card(board)
    edited = board.edit(task.id, workspace=f"worktree:{repo}")
    assert (edited.repository, edited.branch_name, edited.host) == (str(repo), f"kanban/{task.id}", board.home.host)
    assert board.edit(task.id, branch="fix/login").branch_name == "fix/login"
    assert board.edit(task.id, clear="branch").branch_name == f"kanban/{task.id}"
    edited = board.edit(task.id, workspace=f"dir:{tmp_path}/notes")
    assert (edited.workspace_path, edited.repository, edited.branch_name) == (f"{tmp_path}/notes", None, None)
    assert board.edit(task.id, clear="workspace") == task

    end(start(task))
    with pytest.raises(Conflict, match="has already run"):
        board.edit(task.id, workspace=f"dir:{tmp_path}/notes")


@pytest.mark.parametrize("change", [{"verify": "false"}, {"clear": "verify"}, {"reviewer": "human"}])
def test_what_judges_the_work_cannot_change_under_it(board, start, change):
    task = card(board, reviewer="human")
    worker = start(task)
    with pytest.raises(Conflict, match="is running"):
        board.edit(task.id, **change)
    board.block(task.id, "To edit it")
    board.edit(task.id, **change)
    board.edit(task.id, clear="verify")
    board.unblock(task.id)
    worker = start(task)
    worker.complete(task.id, summary="done")
    with pytest.raises(Conflict, match="in review"):
        board.edit(task.id, **change)
    board.block(task.id, "To edit it")
    board.edit(task.id, **change)
    board.unblock(task.id)
    assert latest(board, task).status == "ready"
    board.cancel(task.id)
    with pytest.raises(Conflict, match="has ended"):
        board.edit(task.id, **change)


def test_card_that_only_awaits_subtasks_takes_a_reviewer_but_no_check(board):
    made = board.workflow("steps: {a: {assignee: writer}}")
    with pytest.raises(Conflict, match="only waits for its subtasks"):
        board.edit(made.id, verify="false")
    board.edit(made.id, reviewer="human")
    board.complete(made.steps["a"][0], summary="done")
    assert board.show(made.id).task.status == "review"


def test_earlier_worker_cannot_become_the_reviewer_and_a_review_gets_no_reviewer(board, start):
    board.profiles_create("critic", model="ollama:small")
    task = card(board)
    end(start(task))
    board.assign(task.id, "critic")
    with pytest.raises(Invalid, match="its own work"):
        board.edit(task.id, reviewer="writer")

    other = card(board, reviewer="critic")
    start(other).complete(other.id, summary="done")
    with pytest.raises(Conflict, match="is a review"):
        board.edit(latest(board, other).review_id, reviewer="human")


def test_budget_holds_a_running_card_at_once_and_raising_it_restarts_nothing(board, start):
    task = card(board, budget="9k")
    worker = start(task)
    spend(board, task, 5000)
    assert reporting.limit_reached(worker) is None
    board.edit(task.id, budget="4k")
    verdict = reporting.limit_reached(worker)
    assert verdict.outcome is Outcome.LIMITED

    finalize.finish(worker, worker.run_id, verdict)
    assert board.edit(task.id, budget="20k").status == "blocked"
    assert board.edit(task.id, clear="budget").status == "blocked"
    board.respond(task.id, "continue")
    assert latest(board, task).status == "ready"


def test_start_time_and_quorum_take_effect_at_once(board, advance):
    task = card(board)
    assert board.edit(task.id, at="1h").status == "todo"
    assert board.edit(task.id, clear="at").status == "ready"

    join = card(board, "join", task, card(board))
    board.complete(task.id)
    assert board.edit(join.id, quorum=1).status == "ready"
    assert board.edit(join.id, clear="quorum").status == "todo"


@on_sqlite
def test_command_line_edits_and_clears(board, kanban):
    task = card(board, verify="false")
    edited = kanban.json("edit", task.id, "--budget", "2", "--max-retries", "5", "--clear", "verify")
    assert (edited["budget_usd"], edited["max_retries"], edited["verify"]) == (2, 5, None)


@pytest.mark.parametrize("board", ["postgres"], indirect=True)
def test_card_with_a_skill_can_be_assigned_to_another_hosts_profile(board):
    with board.write() as tx:
        roles = {name: hosts.HostProfile("", "ollama:small", None, None, []) for name in ("analyst", "editor")}
        hosts.register(tx, hosts.Host("gpu-box", "up", 2, None, roles=roles))
    task = board.create("Study", assignee="analyst", skills=["charts"])
    assert board.assign(task.id, "editor").assignee == "editor"
    with pytest.raises(CrewboardError, match="charts"):
        board.assign(task.id, "writer")
