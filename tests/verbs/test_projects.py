import pytest

from crewboard import Board, CrewboardError


@pytest.fixture
def crew(board, repo):
    board.config_set("model", "ollama:small")
    board.profiles_create("coder", toolsets="files,terminal")
    board.profiles_create("script", command="true")
    board.profiles_create("researcher", toolsets="web")
    board.profiles_create("orchestrator")
    board.projects_add(str(repo), name="shop", check="true", reviewer="human")
    return board


def equipment(board, task_id):
    task = board.show(task_id).task
    return task.workspace_kind, task.verify, task.reviewer


CODING = ("worktree", "true", "human")
BARE = ("scratch", None, None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"assignee": "coder"}, CODING),
        ({"assignee": "script"}, CODING),
        ({"assignee": "researcher"}, BARE),
        ({"assignee": "orchestrator"}, BARE),
        ({"assignee": "coder", "workspace": "scratch"}, BARE),
        ({"assignee": "researcher", "workspace": "worktree"}, CODING),
        ({"assignee": "coder", "branch": "fix/login"}, CODING),
        ({"assignee": "coder", "verify": "make lint"}, ("worktree", "make lint", "human")),
    ],
)
def test_card_is_equipped_alike_however_it_is_put_up(crew, options, expected):
    assert equipment(crew, crew.create("Fix", project="Shop", **options).id) == expected
    step = crew.workflow(f"project: shop\nsteps: {{a: {options}}}").steps["a"][0]
    assert equipment(crew, step) == expected
    if "branch" not in options:
        crew.cron_add("@daily", "Fix", project="shop", **options)
        assert equipment(crew, crew.cron_run("fix").last_task_id) == expected


def test_worktree_card_with_no_project_gets_nothing_of_it(crew, repo):
    task = crew.create("Fix", assignee="coder", workspace=f"worktree:{repo}")
    assert (task.project, task.verify, task.reviewer) == (None, None, None)


def test_subtasks_inherit_the_project(crew):
    goal = crew.create("Build", assignee="orchestrator", project="shop")
    with Board(run_id=crew.claim(goal.id).current_run_id) as planner:
        code = planner.create("Code", assignee="coder")
        study = planner.create("Study", assignee="researcher")
    assert (code.project, code.branch_name, equipment(crew, code.id)) == ("shop", f"kanban/{code.id}", CODING)
    assert (study.project, equipment(crew, study.id)) == ("shop", BARE)


def test_equipment_follows_edits_until_the_card_starts(crew):
    task = crew.create("Fix", assignee="coder")
    crew.edit(task.id, project="shop")
    assert equipment(crew, task.id) == CODING
    crew.assign(task.id, "researcher")
    assert equipment(crew, task.id) == BARE
    crew.assign(task.id, "script")
    assert equipment(crew, task.id) == CODING
    crew.edit(task.id, clear="project")
    assert equipment(crew, task.id) == BARE
    crew.edit(task.id, project="shop")
    crew.decompose(task.id)
    assert equipment(crew, task.id) == BARE


def test_project_with_unfinished_cards_stays(crew):
    task = crew.create("Fix", assignee="coder", project="shop")
    with pytest.raises(CrewboardError, match=f"unfinished cards, such as {task.id}"):
        crew.projects_rm("shop")
    crew.cancel(task.id)
    crew.projects_rm("shop")
    assert crew.projects_list() == []


def test_commands_edit_and_show_a_project(crew, kanban):
    kanban("projects", "edit", "shop", "--land", "merge", "--reviewer", "")
    project = crew.projects_show("shop")
    assert (project.land, project.reviewer, project.verify) == ("merge", None, "true")
