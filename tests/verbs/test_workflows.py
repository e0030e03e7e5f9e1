import subprocess

import pytest

from crewboard import Status
from crewboard.domain.errors import Invalid

HEAD = "defaults: {assignee: echo}\nsteps:\n"


@pytest.fixture(autouse=True)
def echo(board):
    board.profiles_create("echo", command="echo did $KANBAN_TASK")


def parents(board, task_id):
    return {parent for parent, child in board.graph(task_id).links if child == task_id}


def card(board, task_id):
    return next(task for task in board.list() if task.id == task_id)


def test_steps_become_a_tree_in_any_order(board):
    made = board.workflow(
        """
        title: About {{ topic }}
        tenant: acme
        budget: 5
        params: {topic: , sides: [a]}
        defaults: {assignee: echo, priority: 2}
        steps:
          join: {needs: [each], quorum: 1, cancel_rest: yes, max_runtime: 2m, reviewer: human}
          each: {needs: plan, for_each: "{{ sides }}", in_series: true, priority: "{{ index }}"}
          plan: {title: 1.10, body: "{{ topic }}"}
        """,
        values=["topic=x: [{{ sides }}=", "sides=no", "sides=012"],
    )
    (plan,), (first, second), (join,) = (made.steps[name] for name in ("plan", "each", "join"))
    assert [parents(board, one) for one in (plan, first, second, join)] == [
        set(),
        {plan},
        {plan, first},
        {first, second},
    ]
    assert [(one.title, one.priority, one.status) for one in board.list(sort="created", tenant="acme")] == [
        ("About x: [{{ sides }}=", 0, "todo"),
        ("1.10", 2, "ready"),
        ("each: no", 1, "todo"),
        ("each: 012", 2, "todo"),
        ("join", 2, "todo"),
    ]
    last = card(board, join)
    assert (last.quorum, last.cancel_rest, last.max_runtime_seconds, last.reviewer) == (1, True, 120, "human")
    assert (last.part_of, card(board, made.id).budget_usd) == (made.id, 5)


def test_starters_are_hired_but_not_by_a_dry_run(board, model):
    text = "steps: {a: {assignee: Specifier, reviewer: reviewer}}"
    before = {role.name for role in board.profiles_list()}
    assert "Nothing was created" in str(board.workflow(text, dry_run=True))
    assert (board.list(), len(board.profiles_list())) == ([], len(before))
    made = board.workflow(text)
    assert {role.name for role in board.profiles_list()} - before == {"specifier", "reviewer"}
    assert card(board, made.steps["a"][0]).assignee == "specifier"


def test_a_file_runs_to_its_result(board, kanban, tmp_path):
    (tmp_path / "名单.txt").write_bytes("\ufeff张三\r\n\r\nO'Neil; exit 1\r\n".encode())
    text = f"""{HEAD}
      each:
        for_each: {{lines: 名单.txt}}
        verify: test -n '{{{{ item }}}}' && test "{{{{ item }}}}" = {{{{ item }}}}
      last: {{needs: each}}
    """
    (file := tmp_path / "farm.yaml").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    result = kanban.json("run", "-f", file)["result"]
    _, first, _, last = cards = board.list(sort="created")
    assert [task.title for task in cards] == ["farm", "each: 张三", "each: O'Neil; exit 1", "last"]
    assert {task.status for task in cards} == {Status.DONE}
    assert f"did {last.id}" in result and first.id not in result


def test_a_schedule_fires_without_the_files_or_git(board, kanban, tmp_path, monkeypatch):
    git = ["git", "-C", tmp_path / "repo", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    (tmp_path / "repo").mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "start", "--allow-empty"], check=True)
    (names := tmp_path / "names.txt").write_text("a\nb\n")
    (file := tmp_path / "w.yaml").write_text(
        f"{HEAD}  each: {{for_each: {{lines: names.txt}}, workspace: 'worktree:{tmp_path}/repo'}}\n"
        "  last: {needs: each, workspace: worktree}\ntitle: Daily {{ what }}\nparams: {what: }"
    )
    kanban("cron", "add", "@daily", "-f", file, "--set", "what=news", "--tenant", "acme", "--name", "daily")
    assert board.list() == []
    names.unlink()
    file.unlink()
    monkeypatch.setenv("PATH", "")
    root_id = board.cron_run("daily").last_task_id
    root, *steps = board.list(sort="created", tenant="acme")
    assert (root.id, root.title, root.created_by) == (root_id, "Daily news", "schedule daily")
    assert [(one.repository, one.branch_name) for one in steps] == [
        (str(tmp_path / "repo"), f"kanban/{one.id}") for one in steps
    ]
    assert len(steps) == 3


def test_a_step_takes_the_repository_of_a_parent_on_the_board(board, repo):
    parent = board.create("parent", workspace=f"worktree:{repo}")
    made = board.workflow(f"{HEAD}  next: {{parents: [{parent.id}], workspace: worktree}}")
    assert card(board, made.steps["next"][0]).repository == str(repo)


def test_a_value_that_a_check_would_run_creates_nothing(board):
    with pytest.raises(Invalid, match="whole number"):
        board.workflow(HEAD + "  a: {verify: '[[ 5 -ge {{ n }} ]]'}\nparams: {n: }", values=["n=a[$(touch ran)]"])
    assert board.list() == []


def test_a_swarm_is_workers_then_a_verifier_then_a_synthesizer(board):
    options = {"workers": ["echo:Prices: EU", "echo：{{ goal }}"], "verifier": "echo", "synthesizer": "echo"}
    made = board.swarm("Pick a vendor", **options, idempotency_key="k")
    assert [card(board, one).title for one in made.worker_ids] == ["Prices: EU", "{{ goal }}"]
    assert parents(board, made.verifier_id) == set(made.worker_ids)
    assert parents(board, made.synthesizer_id) == {*made.worker_ids, made.verifier_id}
    assert board.swarm("Pick a vendor", **options, idempotency_key="k").root_id == made.root_id
    assert len(board.list()) == 5


def test_a_step_in_a_folder_stays_on_this_host_and_the_root_is_a_workflow(board, tmp_path):
    made = board.workflow(f"{HEAD}  here: {{workspace: 'dir:{tmp_path}/notes'}}\n  anywhere: {{}}")
    assert [card(board, made.steps[name][0]).host for name in ("here", "anywhere")] == [board.home.host, None]
    assert card(board, made.id).kind == "workflow"
