"""A secret that a worker copies does not enter the user's repository."""

import pytest

from crewboard import Board
from tests.support.checkouts import commit, every_object
from tests.support.git import git
from tests.support.workers import now

DECLARED = "shop-0123456789"
PROJECTS = "live_9876543210"


@pytest.fixture
def work(home, kanban, repo):
    commit(repo, {".gitignore": ".env\n", "README": "Open http://localhost:3000\n"})
    (repo / ".env").write_text(f"PAY={PROJECTS}\nSITE=http://localhost:3000\nDB_PASSWORD=swordfish\nSTAGE=production\n")
    with Board() as board:
        board.config_set("SHOP", DECLARED)
        board.config_set("DEBUG", "true")

        def run(command):
            board.profiles_create("sh", command=command, env=["SHOP"])
            card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
            kanban("dispatch")
            return now(board, card), kanban("show", card.id)

        yield run


def test_a_copied_secret_blocks_the_save(work, repo):
    card, shown = work(
        f"echo key=$SHOP > '[a].py'; printf '\\0%s' $SHOP | base64 > b; . '{repo}/.env'; "
        "printf '\\0%s' $PAY > c; echo $DB_PASSWORD > 配置; touch clean"
    )
    assert card.status == "blocked"
    assert ".env: [a].py, b, c, 配置. " in shown
    assert not any(secret.encode() in every_object(repo) for secret in (DECLARED, PROJECTS, "swordfish"))


@pytest.mark.parametrize(
    "slip", ["echo $SHOP > a; git add a; git commit -qm A", 'git commit -qm "$SHOP" --allow-empty']
)
def test_a_secret_that_only_the_workers_history_holds_is_left_behind(work, repo, slip):
    card, _ = work(f"{slip}; echo clean > a")
    assert (card.status, git(repo, "show", f"{card.branch_name}:a")) == ("done", "clean")
    assert DECLARED.encode() not in every_object(repo)


def test_ordinary_words_known_values_and_allowed_paths_are_saved(work, repo):
    git(repo, "config", "kanban.allow", "fixtures")
    card, _ = work("mkdir fixtures; echo $SHOP > fixtures/a; echo DEBUG=true production http://localhost:3000 > b")
    assert card.status == "done"
    assert git(repo, "diff", "--name-only", "main", card.branch_name).split() == ["b", "fixtures/a"]
