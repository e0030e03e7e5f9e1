import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from uv import find_uv_bin

from crewboard.domain.errors import Invalid
from crewboard.workspaces import setup_notes
from tests.support import needs
from tests.support.git import git
from tests.support.model import call
from tests.support.workers import now, outcomes, workspace

SETUP = """mkdir -p .venv/bin $PIP_CACHE_DIR && echo run >> $PIP_CACHE_DIR/runs && touch 'built [1].o'
! grep -q broken deps.lock && printf '#!/bin/sh\\necho tool %s\\n' $(cat deps.lock) > .venv/bin/tool && chmod +x .venv/bin/tool"""  # noqa: E501


@pytest.fixture(autouse=True)
def confinement():
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
        (repo / name).chmod(0o755)
    git(repo, "add", *files)
    git(repo, "commit", "-qm", "More")


def add_project(kanban, repo, *options, setup=SETUP):
    commit(repo, {"deps.lock": "v1\n"})
    kanban("projects", "add", str(repo), "--name", "app", "--setup", setup, "--check", "tool", *options)


def setups(board):
    return sum(len(file.read_text().split()) for file in board.home.boards.glob("*/caches/*/*/pip/runs"))


def test_a_coder_and_its_reviewer_each_work_in_a_checkout_that_is_set_up(board, kanban, model, repo):
    def script(request):
        if request.title != "Code":
            steps = [call("terminal", command="tool; cat new.txt; rm new.txt"), call("kanban_approve")]
            if "Say why" not in request.context:
                steps[1] = call("kanban_request_changes", feedback="Nearly.", on=["./new.txt:1: Say why"])
            return steps[request.turns]
        work = "tool; cat local.cfg; touch ${CARGO_HOME%/*}/x; echo new > new.txt; echo Mine > AGENTS.md; git add -A"
        return call("terminal", command=work) if request.turns == 0 else call("kanban_complete", summary="Done")

    model.script = script
    board.profiles_create("coder")
    board.profiles_create("reviewer")
    commit(repo, {"CLAUDE.md": "\ufeffUse tabs.\r\n"})
    (repo / "AGENTS.md").symlink_to("CLAUDE.md")
    git(repo, "add", "AGENTS.md")
    (repo / "local.cfg").write_text("local\n")
    add_project(kanban, repo, "--copy", "local.cfg", "--reviewer", "reviewer")
    card = board.create("Code", assignee="coder", project="app")
    kanban("dispatch")

    assert now(board, card).status == "done"
    assert git(repo, "diff", "--name-only", "main", card.branch_name).split() == ["CLAUDE.md", "new.txt"]
    assert setups(board) == 4  # the trial, the card's two runs together, and each review
    coding = [one for one in model.requests if one.title == "Code"]
    reviewing = [one for one in model.requests if one.title != "Code"]
    assert "tool v1\nlocal" in coding[1].results[0]
    assert any(words in coding[1].results[0] for words in ("Read-only", "not permitted", "Permission denied"))
    assert "You cannot merge" in coding[0].context
    assert "new.txt:1: Say why" in coding[-1].text
    assert "AGENTS.md, as the base commit has it:\nUse tabs.\n" in coding[0].context
    assert "AGENTS.md, as the base commit has it:\nUse tabs.\n" in reviewing[-1].context
    assert "check passed when the work was handed in: tool" in reviewing[0].context
    assert "tool v1\nnew" in reviewing[1].results[0]
    assert [(one.file, one.line) for one in board.show(card.id).comments if one.file] == [("new.txt", 1)]

    board.archive([card.id])
    assert card.id in board.gc().workspaces
    assert setups(board) == 0


def test_a_worker_that_breaks_the_lock_file_gets_to_mend_it(board, kanban, model, repo):
    def script(request):
        content = ["broken\n", "v2\n"][request.turns]
        return call("write_file", path="deps.lock", content=content) + call("kanban_complete", summary="Done")

    model.script = script
    board.profiles_create("coder")
    add_project(kanban, repo)
    card = board.create("Code", assignee="coder", project="app", verify="tool | grep v2")
    kanban("dispatch")
    assert outcomes(board, card) == ["check_failed", "completed"]


def test_a_failed_setup_blocks_the_card_before_its_worker_starts(board, kanban, repo):
    board.profiles_create("sh", command="touch worked")
    add_project(kanban, repo, setup=f"({SETUP}) || {{ echo no such version; exit 3; }}")
    commit(repo, {"deps.lock": "broken\n"})
    card = board.create("Code", assignee="sh", project="app")
    kanban.run("dispatch")
    assert (now(board, card).status, now(board, card).failures) == ("blocked", 0)
    assert "no such version" in now(board, card).block_reason
    assert not (workspace(board, card) / "worked").exists()
    board.cancel([card.id])
    kanban("projects", "rm", "app")
    assert setups(board) == 0


def test_what_a_killed_setup_left_is_still_known_as_its(tmp_path):
    folder = tmp_path / "checkout"
    (folder / "src").mkdir(parents=True)
    setup_notes.write(folder, setup_notes.Note(before=list(setup_notes.entries(folder, []))))
    (folder / "src/app.egg-info").mkdir()
    setup_notes.settle(folder)
    (folder / "src/work.py").touch()
    assert setup_notes.read(folder).made == ["src/app.egg-info"]


@pytest.mark.parametrize(
    ("work", "check", "outcome"),
    [
        ("true", "CI=1 no-such-tool -q", "blocked"),
        ("true", "./needs-tool.sh", "blocked"),
        ("rm fine.sh", "./fine.sh", "failed"),
        ("echo no-such-tool >> fine.sh", "./fine.sh", "failed"),
    ],
)
def test_a_check_that_cannot_start_fails_the_worker_only_if_it_caused_that(board, kanban, repo, work, check, outcome):
    commit(repo, {"fine.sh": "#!/bin/sh\n", "needs-tool.sh": "#!/bin/sh\nno-such-tool\n"})
    board.profiles_create("sh", command=work)
    card = board.create("Code", assignee="sh", workspace=f"worktree:{repo}", verify=check, max_retries=1)
    kanban.run("dispatch")
    assert outcomes(board, card) == [outcome]


@pytest.mark.parametrize("record", ["app.pth", "__editable___app_finder.py"])
def test_the_check_imports_the_checkout_and_not_the_users_install(board, kanban, repo, tmp_path, monkeypatch, record):
    commit(repo, {"code/app/__init__.py": ""})
    venv.create(tmp_path / "env", symlinks=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    if record == "app.pth":
        (site / record).write_text(f"{repo}/code\n")
    else:
        (site / record).write_text(f"MAPPING = {{'app': '{repo}/code/app'}}\n")
        (site / "app").symlink_to(repo / "code/app")
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin:{os.environ['PATH']}")
    subprocess.run(["python3", "-Bc", "import app"], check=True)
    board.profiles_create("sh", command="echo 'raise ValueError(42)' > code/app/__init__.py")
    with (board.home.profiles / "sh/profile.toml").open("a") as file:
        file.write(f'terminal_paths = ["{repo}"]\n')
    check = "python3 -c 'import app'"
    card = board.create("Code", assignee="sh", workspace=f"worktree:{repo}", verify=check, max_retries=1)
    kanban.run("dispatch")
    assert "ValueError: 42" in now(board, card).block_reason


def test_a_node_in_the_home_finds_its_libraries_but_no_credentials(kanban, repo, tmp_path, monkeypatch):
    user = tmp_path / "user"
    top = user / ".nvm/versions/node/v22"
    (top / "lib/node_modules").mkdir(parents=True)
    (top / "bin").mkdir()
    Path(shutil.copy("/bin/sh", top / "lib/node_modules/npm.js")).chmod(0o755)
    (top / "bin/npm").symlink_to("../lib/node_modules/npm.js")
    (top / "bin/node").touch()
    (user / ".npmrc").touch()
    monkeypatch.setenv("HOME", str(user))
    apart = user / ".npm-global"
    (apart / "lib/node_modules/pnpm/bin").mkdir(parents=True)
    (apart / "bin").mkdir()
    shutil.copy("/bin/sh", apart / "lib/node_modules/pnpm/bin/pnpm.cjs")
    (apart / "bin/pnpm").symlink_to("../lib/node_modules/pnpm/bin/pnpm.cjs")
    monkeypatch.setenv("PATH", f"{top}/bin:{apart}/bin:{os.environ['PATH']}")
    check = f"{top}/bin/npm -c true && pnpm -c true && test ! -e {user}/.npmrc"
    assert "app" in kanban("projects", "add", str(repo), "--name", "app", "--check", check)


def test_a_person_comments_on_lines(board, kanban):
    board.profiles_create("sh", command="true")
    card = board.create("Code", assignee="sh", reviewer="human")
    kanban.run("dispatch")
    for wrong in ("no place", "a.py:0: x", "../a.py:1: x"):
        with pytest.raises(Invalid):
            board.request_changes(card.id, "Nearly", on=[wrong])
    kanban("request-changes", card.id, "Nearly", "--on", "a b.py:3: See x.py:9: it", "--on", "文.py：4：太长")
    said = [(one.file, one.line) for one in board.show(card.id).comments]
    assert said == [("a b.py", 3), ("文.py", 4), (None, None)]
    assert "Nearly\na b.py:3: See x.py:9: it\n文.py:4: 太长" in kanban("context", card.id)


def test_a_reviewer_sees_a_merged_subtask_once(board, kanban, repo):
    board.profiles_create("part", command="echo work > part.txt")
    plan = "cat part.txt || { kanban create part --assignee part; kanban wait; }"
    board.profiles_create("lead", command=plan, may_assign="part")
    board.profiles_create("judge", command="kanban approve")
    board.create("lead", assignee="lead", workspace=f"worktree:{repo}", reviewer="judge")
    kanban("dispatch")
    review = next(one for one in board.list() if one.review_of)
    assert (workspace(board, review) / "changes.diff").read_text().count("+++ b/part.txt") == 1


def test_a_dependency_that_a_worker_names_is_installed_and_locked(board, kanban, repo):
    needs.program("npm", "npm")
    commit(repo, {"package.json": '{"scripts": {"test": "true"}}', "dep/package.json": '{"version": "1.0.0"}'})
    commit(repo, {"package-lock.json": '{"lockfileVersion": 3, "packages": {}}'})
    board.projects_add(str(repo), name="app")
    manifest = '{"dependencies": {"dep": "file:dep"}}'
    board.profiles_create("sh", command=f"grep -q 'To add a dependency' && echo '{manifest}' > package.json")
    card = board.create("Depend", assignee="sh", project="app", verify="test -e node_modules/dep", max_retries=1)
    kanban("dispatch")
    assert "node_modules/dep" in git(repo, "show", f"{card.branch_name}:package-lock.json")


def test_uv_updates_the_lock_file_only_for_a_card_that_changes_the_manifest(board, kanban, repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(find_uv_bin()).parent}:{os.environ['PATH']}")
    manifest = '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.11"\n'
    offline = '[tool.uv]\noffline = true\nsources.dep = { path = "dep", package = false }\n'
    commit(repo, {"pyproject.toml": offline + manifest.format("app"), "dep/pyproject.toml": manifest.format("dep")})
    subprocess.run(["uv", "lock", "--no-cache", "-q"], cwd=repo, check=True)
    commit(repo, {"uv.lock": (repo / "uv.lock").read_text().replace('version = "1"', 'version = "0"')})
    board.projects_add(str(repo), name="app", check="")
    board.profiles_create("depends", command="""echo 'dependencies = ["dep"]' >> pyproject.toml""")
    board.profiles_create("writes", command="touch new.txt")
    depends, writes = (board.create(who, assignee=who, project="app", verify="true") for who in ("depends", "writes"))
    kanban("dispatch")
    assert 'name = "dep"' in git(repo, "show", f"{depends.branch_name}:uv.lock")
    assert git(repo, "diff", "--name-only", "HEAD", writes.branch_name) == "new.txt"
