"""New files that git ignores stay off the branch, and the card says so."""

from tests.support.checkouts import claimed, commit, shell
from tests.support.git import git
from tests.support.kernel import on_sqlite
from tests.support.landing import Crew
from tests.support.workers import now, outcomes

pytestmark = on_sqlite  # what git holds does not depend on the database

WORK = "mkdir -p src/lib; echo 'x = 1' > src/lib/util.py; echo 'import lib.util' > src/main.py"


def remarks(board, card):
    return [comment.body for comment in board.show(card.id).comments if comment.author == "kanban"]


def test_a_new_ignored_file_is_named_once_before_the_review_and_wakes_nobody(board, kanban, repo):
    commit(repo, {".gitignore": "lib/\n"})
    board.profiles_create("sh", command=WORK)
    options = {"verify": "test -e src/lib/util.py", "reviewer": "human"}
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", **options)
    kanban("dispatch")
    (remark,) = remarks(board, card)
    assert now(board, card).status == "review" and "src/lib/util.py" in remark and "main.py" not in remark
    assert outcomes(board, card) == ["completed"]
    board.request_changes(card.id, "Again")
    kanban("dispatch")
    assert board.approve(card.id).status == "done"
    assert remarks(board, card) == [remark]
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "src/main.py"


def test_a_person_who_completes_a_blocked_card_is_told_of_its_ignored_files(board, repo):
    commit(repo, {".gitignore": "lib/\ndist/\n"})
    card, folder = claimed(board, repo)
    shell(folder, f"{WORK}; mkdir dist; for n in $(seq 500); do touch dist/page-$n.html; done")
    board.block(card.id, "Stuck")
    assert board.complete(card.id)[0].status == "done"
    (comment,) = [one for one in board.show(card.id).comments if one.author == "kanban"]
    assert "dist/, src/lib/util.py" in comment.body and comment.delivery is None


def test_caches_packages_and_the_files_of_set_up_and_the_check_are_not_named(board, kanban, tmp_path):
    check = "mkdir -p out; date +%N > out/check.log; test -e out/both.log || touch out/both.log"
    crew = Crew(board, tmp_path, check=check)
    crew.commit(crew.repo, {".gitignore": "out\ndeps\nnode_modules\n.venv\n.env\n*.egg-info\n"})
    (crew.repo / ".env").write_text("A=1\n")
    board.projects_edit("app", setup="mkdir -p deps; touch deps/lib", copies=[".env"])
    folders = "mkdir -p node_modules/a .venv/bin __pycache__ a.egg-info"
    files = "touch node_modules/a/a.js .venv/pyvenv.cfg .venv/bin/pip __pycache__/a.pyc a.egg-info/PKG-INFO .coverage"
    own_test_run = "mkdir out; touch out/check.log"
    card = crew.card(f"{folders}; {files}; {own_test_run}; echo B=2 >> .env; touch work", reviewer="human")
    kanban("dispatch")
    assert now(board, card).status == "review" and remarks(board, card) == []

    crew.script(card, "echo mine > out/both.log; echo mine > out/notes.txt")
    board.request_changes(card.id, "Again")
    kanban("dispatch")
    (remark,) = remarks(board, card)
    assert "out/both.log, out/notes.txt" in remark and "check.log" not in remark
