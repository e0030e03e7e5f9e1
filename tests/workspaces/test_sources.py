"""A child whose parent's branch and commit are both gone."""

from tests.support.checkouts import claimed, commit, shell
from tests.support.git import git
from tests.support.kernel import on_sqlite
from tests.support.landing import Crew
from tests.support.workers import now, outcomes

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


@on_sqlite
def test_a_child_is_blocked_once_when_its_parents_work_is_gone(board, kanban, repo):
    parent, folder = claimed(board, repo)
    (folder / "parent.txt").write_text("work\n")
    board.complete(parent.id)
    shell(repo, f"git branch -qD {parent.branch_name}; {PRUNE}")
    commit(repo, {"newer.txt": "newer\n"})
    board.profiles_create("sh", command="cat newer.txt")
    child = board.create("child", assignee="sh", workspace="worktree", parents=[parent.id])
    kanban("dispatch")
    assert now(board, child).status == "blocked" and parent.branch_name in now(board, child).block_reason
    board.unblock(child.id)
    kanban("dispatch")
    assert (now(board, child).status, now(board, child).result) == ("done", "newer")


def test_a_child_of_landed_work_starts_from_the_base_without_asking(board, kanban, tmp_path):
    crew = Crew(board, tmp_path)
    parent = crew.queued("echo one > one.txt")
    saved = git(crew.repo, "rev-parse", parent.branch_name)
    crew.land()
    shell(crew.repo, "git branch older main^; git reset -q --soft older; git commit -qm Squashed")
    shell(crew.repo, f"git switch -q older; {PRUNE}; ! git cat-file -e {saved}")
    crew.commit(crew.repo, {"aside.txt": "not on the base\n"})
    child = crew.card("cp one.txt two.txt", parents=[parent.id])
    kanban("dispatch")
    assert outcomes(board, child) == ["completed"]
    assert crew.on_main("two.txt") == "one" and "aside.txt" not in crew.files()
