from tests.support.git import git
from tests.support.workers import workspace


def test_reviewers_diff_has_the_names_of_a_projects_env_and_no_value(board, kanban, repo):
    (repo / "配 置").mkdir()
    (repo / "配 置/.env").write_text("".join(f"KEY_{number}=hunter{number}\n" for number in range(9)))
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "settings")
    board.profiles_create("coder", command="echo NEW=hunter99 >> '配 置/.env'; echo port=80 > app.ini")
    board.profiles_create("judge", command="kanban approve")
    board.create("work", assignee="coder", workspace=f"worktree:{repo}", reviewer="judge")
    kanban("dispatch")
    (review,) = board.list(assignee="judge")
    patch = (workspace(board, review) / "changes.diff").read_text()
    assert "+NEW=[secret]" in patch
    assert "+port=80" in patch
    assert "hunter" not in patch
