import json
import os
import pty
import subprocess

import pytest

from crewboard import Board, CrewboardError
from crewboard.domain.projects import Project
from crewboard.services.project_proposals import propose
from tests.support.git import git
from tests.support.kernel import on_sqlite
from tests.support.model import call, steps, together


@pytest.fixture
def crew(board, repo):
    board.config_set("model", "ollama:small")
    board.profiles_create("coder", toolsets="files,terminal")
    board.profiles_create("script", command="true")
    board.profiles_create("researcher", toolsets="web")
    board.profiles_create("orchestrator", toolsets="terminal")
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
@on_sqlite
def test_card_is_equipped_alike_however_it_is_put_up(crew, options, expected):
    assert equipment(crew, crew.create("Fix", project="Shop", **options).id) == expected
    step = crew.workflow(f"project: shop\nsteps: {{a: {options}}}").steps["a"][0]
    assert equipment(crew, step) == expected
    if "branch" not in options:
        crew.cron_add("@daily", "Fix", project="shop", **options)
        assert equipment(crew, crew.cron_run("fix").last_task_id) == expected


@on_sqlite
def test_worktree_card_with_no_project_gets_nothing_of_it(crew, repo):
    task = crew.create("Fix", assignee="coder", workspace=f"worktree:{repo}")
    assert (task.project, task.verify, task.reviewer) == (None, None, None)


def test_subtasks_inherit_the_project_and_cannot_dodge_its_reviewer(crew):
    goal = crew.create("Build", assignee="orchestrator", project="shop")
    with Board(run_id=crew.claim(goal.id).current_run_id) as planner:
        code = planner.create("Code", assignee="coder", reviewer="researcher")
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


@on_sqlite
def test_edit_changes_only_what_it_names(crew, kanban, repo):
    git(repo, "remote", "add", "origin", str(repo))
    kanban("projects", "edit", "shop", "--land", "merge", "--push")
    project = crew.projects_edit("shop", reviewer="")
    assert (project.land, project.push, project.reviewer, project.verify) == ("merge", True, None, "true")
    assert not crew.projects_edit("shop", no_push=True).push


def commit(repo, files):
    for name, text in files.items():
        (repo / name).write_text(text)
    git(repo, "add", *files)
    git(repo, "commit", "-qm", "More")


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({"uv.lock": 'name = "pytest"\r\n', "pyproject.toml": "[project]"}, "--frozen; fi", "python -m pytest"),
        ({"pyproject.toml": "\ufeff[project]", "requirements-dev.txt": ""}, "-r requirements-dev.txt", "-m pytest"),
        ({"pyproject.toml": "[tool.ruff]", "go.mod": ""}, "go mod download", "go test ./..."),
        ({"package.json": '{"scripts": {"test": "tap"}}', "pnpm-lock.yaml": ""}, "no-frozen-lockfile", "pnpm test"),
        ({"Cargo.toml": ""}, "cargo fetch", "cargo test --offline"),
    ],
)
def test_commands_are_proposed_from_the_base_commit(repo, files, setup, check):
    commit(repo, files)
    (repo / "requirements.txt").write_text("not committed")
    proposal = propose(Project("shop", str(repo), "main", "here"))
    assert proposal.setup.endswith(setup)
    assert proposal.check.endswith(check)


def test_placeholder_of_npm_init_is_no_check(repo):
    commit(repo, {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'})
    assert propose(Project("shop", str(repo), "main", "here")).check == ""


@on_sqlite
def test_proposed_check_is_tried_on_the_base_commit(board, kanban, repo):
    commit(repo, {"Makefile": "test:\n\tgrep mine lib/old.txt\n"})  # it passes only with what is not committed
    assert "`make test` failed" in kanban.refused("projects", "add", cwd=repo / "lib")
    assert board.projects_list() == []
    commit(repo, {"lib/old.txt": "mine\n"})
    added = kanban.json("projects", "add", cwd=repo / "lib")
    assert (added["name"], added["base"], added["verify"]) == ("my-项目", "main", "make test")


def test_new_check_is_tried_and_reaches_waiting_cards(crew):
    usual = crew.create("Fix", assignee="coder", project="shop")
    special = crew.create("Fix", assignee="coder", project="shop", verify="make lint")
    with pytest.raises(CrewboardError, match="was not changed"):
        crew.projects_edit("shop", check="no-such-program")
    crew.projects_edit("shop", check="test -f lib/old.txt", reviewer="")
    assert equipment(crew, usual.id) == ("worktree", "test -f lib/old.txt", None)
    assert equipment(crew, special.id) == ("worktree", "make lint", None)


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ({"base": "mian"}, 'no branch "mian"'),
        ({"copies": ["../secret"]}, "not among the files"),
        ({"copies": ["lib/old.txt"]}, "is in git"),
        ({"copies": [".env"]}, "no file"),
        ({"push": True}, 'Land by "merge"'),
        ({"push": True, "land": "merge"}, "no remote"),
        ({"reviewer": "nobody"}, 'no profile "nobody"'),
    ],
)
@on_sqlite
def test_mistake_is_refused_with_its_cause(board, repo, flags, error):
    with pytest.raises(CrewboardError, match=error):
        board.projects_add(str(repo), **flags)


def test_project_with_a_schedule_stays(crew):
    crew.cron_add("@daily", workflow="steps: {a: {assignee: coder, project: shop}}", name="nightly")
    with pytest.raises(CrewboardError, match='remove the schedule "nightly"'):
        crew.projects_rm("shop")


@on_sqlite
def test_run_works_on_the_project_that_it_is_in(board, model, kanban, repo):
    def run(*flags):
        done = kanban.run("run", "Fix it", "--detach", "--json", *flags, cwd=repo / "lib")
        return json.loads(done.stdout)["tasks"][0]["project"], done.stderr

    project, said = run()
    assert project is None
    assert "kanban projects add" in said
    board.projects_add(str(repo), name="shop")
    assert run()[0] == "shop"
    assert run("--project", "")[0] is None
    (listed,) = board.list(project="shop")
    assert "shop" in kanban("show", listed.id)


@on_sqlite
def test_coding_agents_card_takes_the_project_that_it_is_typed_in(crew, kanban, repo, tmp_path):
    def project(*flags, cwd=repo / "lib"):
        return kanban.json("create", "Fix", "--assignee", *flags, cwd=cwd)["project"]

    assert project("coder") == "shop"
    assert kanban.json("goal", "Fix", cwd=repo)["tasks"][0]["project"] == "shop"
    assert project("coder", "--project", "") is None
    assert project("coder", "--workspace", "scratch") is None
    assert project("coder", cwd=tmp_path) is None
    assert project("researcher") is None
    assert project("script") is None


def test_run_at_a_terminal_offers_to_add_the_repository(board, model, kanban, repo):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    process = kanban.start("run", "Fix it", cwd=repo, stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL)
    assert process.wait(60) == 0
    os.close(keyboard)
    os.close(terminal)
    assert [task.project for task in board.list()] == ["my-项目"]


@on_sqlite
def test_orchestrator_reads_the_base_and_only_its_coding_card_is_checked(board, model, kanban, repo):
    commit(repo, {".env": "TOKEN=committed-by-mistake\n"})
    board.profiles_create("script", command="echo new > new.txt; echo done")
    board.projects_add(str(repo), name="shop", check="test -f lib/old.txt")
    looks = [call("project_read", path=path) for path in ("lib", "lib/old.txt", ".env", "../elsewhere")]
    plan = call("kanban_create", title="Add a file", assignee="script")
    model.script = steps(together(*looks), together(plan, call("kanban_complete", summary="One card.")))
    kanban("run", "Add a file", cwd=repo)
    first, second = model.requests
    assert 'the project "shop"' in first.system
    assert "lib/old.txt" in first.system
    folder, file, secrets, missing = second.results
    assert (folder, file) == ("old.txt", "old")
    assert "TOKEN" in secrets
    assert "committed-by-mistake" not in secrets
    assert "has no file or folder" in missing
    goal, card = board.list(sort="created")
    assert (goal.status, goal.repository, goal.verify) == ("done", None, None)
    assert git(repo, "show", f"{card.branch_name}:new.txt") == "new"


@on_sqlite
def test_doctor_finds_a_base_that_has_gone(crew, kanban, repo):
    git(repo, "branch", "-m", "main", "trunk")
    findings = json.loads(kanban.run("doctor", "--json").stdout)["findings"]
    (finding,) = [one for one in findings if one["subject"] == "project shop"]
    assert finding["level"] == "problem"
    assert 'no branch "main"' in finding["message"]


@on_sqlite
def test_exported_project_works_in_postgresql(board, repo, tmp_path, request):
    board.boards_create("work")
    with Board("work") as work:
        work.projects_add(str(repo), name="shop", check="true", reviewer="human", land="merge")
    board.boards_export("work", str(tmp_path / "work.tar.gz"))
    board.boards_rm("work")
    request.getfixturevalue("postgres_url")
    with Board(home=tmp_path / "fleet") as fleet:
        fleet.boards_import(str(tmp_path / "work.tar.gz"))
    with Board("work", home=tmp_path / "fleet") as moved:
        moved.profiles_create("script", command="true")
        assert moved.projects_edit("shop", land="branch").host == moved.home.host
        task = moved.create("Fix", assignee="script", project="shop")
        assert equipment(moved, task.id) == CODING
        assert [one.id for one in moved.list(project="shop")] == [task.id]


@on_sqlite
@pytest.mark.parametrize("name", ["human", "mia"])
def test_labelled_issues_go_to_a_profile_and_never_to_a_person(crew, name):
    crew.users_add("mia", access="member")
    with pytest.raises(CrewboardError, match=f'no profile "{name}"'):
        crew.projects_edit("shop", label="crew", assignee=name, reviewer="")
