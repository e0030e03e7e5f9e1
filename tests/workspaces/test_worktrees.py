import subprocess

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict, Invalid
from crewboard.workspaces.git import branches, diffs, worktrees
from tests.support.checkouts import claimed
from tests.support.git import git
from tests.support.workers import HELD, now, reaches, working, workspace


@pytest.fixture
def board(home):
    """On SQLite only: what is tested here is git."""
    with Board() as opened:
        yield opened


def test_a_worktree_card_is_completed_only_on_its_own_host(postgres_url, repo, tmp_path):
    with Board() as here, Board(home=tmp_path / "other") as other:
        card, _ = claimed(here, repo)
        with pytest.raises(Conflict, match=f"is on {here.home.host}"):
            other.complete(card.id)
        assert here.complete(card.id)[0].status == "done"


def test_children_start_from_their_parents_and_a_conflict_blocks_the_join(board, kanban, repo):
    board.profiles_create("sh", command="cat > ../$KANBAN_TASK.txt; sed -n 's/^RUN //p' ../$KANBAN_TASK.txt | sh")

    def card(script, *parents, workspace=f"worktree:{repo}", **options):
        ids = [parent.id for parent in parents]
        return board.create("card", body=f"RUN {script}", assignee="sh", workspace=workspace, parents=ids, **options)

    a = card("echo a > same.txt; git add .; git commit -qm 'By the worker'; echo a > a.txt", branch="fix/a")
    b, rival = card("echo b > b.txt; rm lib/old.txt"), card("echo rival > same.txt")
    review = card("true", b, workspace="scratch")
    join = card("cat a.txt b.txt; ls lib; git status --short", a, review, workspace="worktree")
    clash = card("grep -c '<<<<' same.txt; echo both > same.txt", a, rival)
    kanban("dispatch")
    assert now(board, join).result.startswith("a\nb") and "old.txt" not in now(board, join).result
    assert git(repo, "log", "--format=%s", "fix/a").splitlines() == ["card", "By the worker", "Start"]
    assert f"Branch: fix/a, at commit {git(repo, 'rev-parse', 'fix/a')[:12]}" in kanban("context", join.id)
    assert now(board, clash).status == "blocked" and "conflict in: same.txt" in now(board, clash).block_reason
    board.unblock(clash.id)
    kanban("dispatch")
    assert "conflicts marked in: same.txt" in workspace(board, clash).with_suffix(".txt").read_text()
    assert (now(board, clash).result, git(repo, "show", f"kanban/{clash.id}:same.txt")) == ("1", "both")
    assert git(repo, "status", "--short", "--branch") == "## main\n M lib/old.txt"


def test_subtasks_branch_from_their_creator_who_then_gets_their_work(board, kanban, repo):
    board.profiles_create("part", command="cp plan.txt part.txt")
    plan = "cat part.txt || { echo plan > plan.txt; kanban create part --assignee part; kanban wait; }"
    board.profiles_create("lead", command=plan, may_assign="part")
    card = board.create("lead", assignee="lead", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert (now(board, card).status, git(repo, "show", f"{card.branch_name}:part.txt")) == ("done", "plan")


def test_a_reviewer_sees_the_work_of_every_subtask(board, kanban, repo):
    board.profiles_create("part", command="echo work > $KANBAN_TASK.txt")
    plan = "kanban create s2 --assignee part --parent $(kanban create s1 --assignee part | grep -om1 't_[0-9a-f]*')"
    board.profiles_create("lead", command=plan, may_assign="part")
    board.profiles_create("judge", command='kanban approve --note "$(cat changes.diff)"')
    card = board.create("lead", assignee="lead", workspace=f"worktree:{repo}", reviewer="judge")
    kanban("dispatch")
    made = {one.title: one for one in board.list()}
    patch = (workspace(board, made["Review: lead"]) / "changes.diff").read_text()
    assert now(board, card).status == "done"
    assert [patch.count(f"+++ b/{made[title].id}.txt") for title in ("s1", "s2")] == [1, 1]


@pytest.mark.parametrize("then", ["complete", "rerun", "edit"])
def test_a_file_that_a_person_took_off_the_branch_stays_off(board, kanban, repo, then):
    board.profiles_create("sh", command="if [ -e work.txt ]; then touch more.txt; else touch work.txt secret.txt; fi")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", reviewer="human")
    kanban("dispatch")
    for command in (f"checkout -q {card.branch_name}", "rm secret.txt", "commit --amend -m Clean", "checkout -q main"):
        git(repo, *command.split())
    if then == "rerun":
        board.request_changes(card.id, "More")
        kanban("dispatch")
    elif then == "edit":
        (workspace(board, card) / "more.txt").touch()
    if then != "rerun":
        with pytest.raises(Conflict, match="changed since it was shown"):
            board.complete(card.id)
    board.complete(card.id)
    history = git(repo, "log", "--format=%s", "--name-only", card.branch_name).split()
    assert history == [*["card", "more.txt"] * (then != "complete"), "Clean", "work.txt", "Start", "lib/old.txt"]
    board.archive(card.id)
    assert board.gc().workspaces == [card.id] and not list(workspace(board, card).parent.iterdir())


def child_that_ran(board, repo, script):
    """In the script, `save NAME` commits a file of that name."""
    parent, folder = claimed(board, repo)
    (folder / "parent").write_text("parent\n")
    board.complete(parent.id)
    card, folder = claimed(board, repo, parents=[parent.id], branch="own")
    git(folder, "config", "user.name", "Ada")
    git(folder, "config", "user.email", "ada@example.org")
    save = 'save() { echo new > $1; git add -A; git commit -qm "$@"; }'
    subprocess.run(["sh", "-ec", f"{save}; {script}"], cwd=folder, check=True)
    return card, folder


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("git checkout -qb fix main; save a; touch b", "a b parent"),
        ("save a; git checkout -q main", "a parent"),
        ("save a; git pack-refs --all; git checkout -q --detach main; touch b", "a b parent"),
        ("git checkout -qb fix main; git branch -qD own; save a", "a parent"),
        ("save a; git switch -q --orphan fix; touch b", "a b parent"),
        ("git checkout -qb fix; rm parent; save a", "a"),
        ("rm parent; save a --amend", "a"),
        ("git reset -q --hard main; save a", "a"),
        ("save a; git rebase -q --onto main HEAD~", "a"),
        ("mv .git/config .; rm -rf .git; git init -q; mv config .git; save parent", "parent"),
    ],
)
def test_leaving_the_cards_branch_drops_no_work_and_rewriting_it_stands(board, repo, script, files):
    card, folder = child_that_ran(board, repo, script)
    board.complete(card.id)
    assert git(repo, "ls-tree", "--name-only", "own").split() == sorted(["lib", *files.split()])
    assert git(folder, "status", "--short", "--branch") == "## own"


def test_a_conflict_with_the_branch_that_was_left_is_refused_until_it_is_merged(board, repo):
    card, folder = child_that_ran(board, repo, "git checkout -qb fix main; save parent")
    with pytest.raises(Conflict, match="has left own, and conflicts with it in: parent"):
        board.complete(card.id)
    assert (git(repo, "show", "own:parent"), (folder / "parent").read_text()) == ("parent", "new\n")
    git(folder, "merge", "-Xours", "-m", "Both", "own")
    board.complete(card.id)
    assert git(repo, "show", "own:parent") == "new"


@pytest.mark.parametrize("index", ["--no-split-index", "--split-index"])
def test_the_workers_index_says_what_is_tracked(board, repo, index):
    card, folder = claimed(board, repo)
    (folder / ".gitignore").write_text("*.txt\n")
    (folder / "forced.txt").touch()
    git(folder, "update-index", index)
    git(folder, "rm", "--cached", "lib/old.txt")
    git(folder, "add", "--force", "forced.txt")
    board.complete(card.id)
    assert git(repo, "ls-tree", "-r", "--name-only", card.branch_name).split() == [".gitignore", "forced.txt"]
    assert (folder / "lib/old.txt").exists()


def test_a_checkout_has_the_tags_branches_and_exclusions_of_its_repository(board, repo):
    git(repo, "tag", "-am", "First", "v1")
    git(repo, "branch", "dropped", git(repo, "commit-tree", "-m", "Aside", "HEAD^{tree}"))
    (repo / ".git/info").mkdir(exist_ok=True)
    (repo / ".git/info/exclude").write_text("built\n")
    card, folder = claimed(board, repo)
    for name in ("built", "lib/old.txt"):
        (folder / name).write_text("new")
    assert (git(folder, "describe"), git(folder, "diff", "--name-only", "main")) == ("v1", "lib/old.txt")
    git(folder, "pack-refs", "--all")
    (folder / ".git/index").write_text("damaged")
    git(repo, "branch", "-D", "dropped")
    git(repo, "prune")
    board.complete(card.id)
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "lib/old.txt"
    (folder / "built").unlink()
    board.archive(card.id)
    assert board.gc().workspaces == [card.id] and not list(folder.parent.iterdir())


def test_the_checkouts_of_one_repository_count_as_one(board, repo, tmp_path):
    git(repo, "worktree", "add", "-q", side := tmp_path / "side")
    parent, folder = claimed(board, side)
    (folder / "parent.txt").touch()
    board.complete(parent.id)
    assert (claimed(board, repo, parents=[parent.id])[1] / "parent.txt").exists()
    git(repo, "worktree", "remove", side)
    assert (claimed(board, repo, parents=[parent.id])[1] / "parent.txt").exists()


def test_a_branch_that_only_a_remote_has_is_continued(board, repo):
    theirs = git(repo, "commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}")
    for name, commit in {"origin/feat": theirs, "origin/both": theirs, "fork/both": "HEAD"}.items():
        git(repo, "update-ref", f"refs/remotes/{name}", commit)
    assert git(claimed(board, repo, branch="feat")[1], "rev-parse", "HEAD") == theirs
    for branch, words in {"both": "remotes differ", "origin/feat": "branch of a remote"}.items():
        with pytest.raises(Invalid, match=words):
            board.create("card", workspace=f"worktree:{repo}", branch=branch)


def test_work_that_cannot_reach_its_branch_blocks_the_card(board, kanban, repo):
    board.profiles_create("sh", command=f"echo new > new.txt; git -C '{repo}' switch -q taken; kanban complete")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", branch="taken")
    kanban("dispatch")
    assert now(board, card).status == "blocked" and "could not be committed" in now(board, card).block_reason
    assert "+new" in diffs.diff(board.home, board.board, now(board, card))
    with pytest.raises(Conflict, match=r"git fetch failed.*checked out"):
        board.complete(card.id)


def test_saving_runs_nothing_that_the_worker_set_up(board, repo, tmp_path):
    card, folder = claimed(board, repo)
    trace = tmp_path / "ran"
    git(folder, "init", "-q", "nested")
    (folder / "nested/file").write_text("1")
    git(folder / "nested", "add", ".")
    git(folder / "nested", "commit", "-qm", "Nested")
    git(folder, "add", "nested")
    git(folder, "commit", "-qm", "Nest")
    for place in (folder, folder / "nested"):
        (place / ".gitattributes").write_text("* filter=mark diff=mark\n")
        for setting in ("core.fsmonitor", "filter.mark.clean", "diff.mark.textconv"):
            git(place, "config", setting, f"touch {trace}")
    (folder / "nested/file").write_text("2")
    for hook in (folder / ".git/hooks/pre-commit", repo / ".git/hooks/reference-transaction"):
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\ntouch {trace}\n")
        hook.chmod(0o755)
    assert "+* filter=mark" in diffs.diff(board.home, board.board, card)
    with pytest.raises(Conflict, match="nested repositories: nested"):
        board.complete(card.id)
    git(folder, "-c", "core.fsmonitor=false", "read-tree", "main")
    (folder / "nested/.git").rename(tmp_path / "nested")
    board.complete(card.id)
    assert "filter=mark" in git(repo, "show", f"{card.branch_name}:.gitattributes") and not trace.exists()

    card, folder = claimed(board, repo)
    (folder / ".git").rename(tmp_path / "moved")
    (folder / ".git").write_text(f"gitdir: {repo / '.git'}\n")
    (folder / "lib").rename(folder / "moved")
    (folder / "lib").symlink_to(repo / "lib")
    board.complete(card.id)
    assert git(repo, "ls-tree", "-r", "--name-only", card.branch_name).split() == ["lib", "moved/old.txt"]
    assert git(repo, "log", "--format=%s", "main") == "Start"


def test_gc_removes_only_worktrees_whose_work_is_in_the_repository(board, repo):
    (clean, _), (dirty, _), (orphan, _) = found = [claimed(board, repo) for _ in range(3)]
    for card, folder in found:
        (folder / "work.txt").write_text(card.id)
        board.complete(card.id)
        board.archive(card.id)
    (workspace(board, dirty) / "later.txt").write_text("uncommitted")
    git(repo, "branch", "-D", orphan.branch_name)
    assert board.gc().workspaces == [clean.id]
    assert (workspace(board, dirty) / "later.txt").exists() and (workspace(board, orphan) / "work.txt").exists()
    assert f"+{clean.id}" in diffs.diff(board.home, board.board, clean)


def test_a_wrong_repository_or_branch_is_refused_at_once(board, repo, tmp_path):
    for spec, branch, words in [
        (f"worktree:{tmp_path}/none", None, "not in a git repository"),
        (f"worktree:{repo}", "main", "checked out"),
        (f"worktree:{repo}", "--force", "cannot be the name"),
        (f"worktree:{repo}", "a:b", "cannot be the name"),
        ("scratch", "fix", "Only a worktree"),
    ]:
        with pytest.raises(Invalid, match=words):
            board.create("card", workspace=spec, branch=branch)


def test_a_person_who_completes_a_running_card_hands_its_work_on(board, kanban, repo):
    board.profiles_create("held", command=f"echo half > half.txt; {HELD}")
    board.profiles_create("next", command="cat half.txt")
    card = board.create("card", assignee="held", workspace=f"worktree:{repo}")
    child = board.create("child", assignee="next", workspace="worktree", parents=[card.id])
    kanban.start("dispatch")
    working(board, card)
    board.complete(card.id)
    assert git(repo, "show", f"{card.branch_name}:half.txt") == reaches(board, child, "done").result == "half"


def test_the_diff_shows_a_commit_that_was_added_to_the_branch(board, repo):
    card, folder = claimed(board, repo)
    (folder / "work.txt").write_text("work\n")
    worktrees.save(board.home, board.board, card, board.current.mask)
    shown = branches.branch_tip(card)
    git(repo, "switch", "-q", card.branch_name)
    git(repo, "commit", "-qam", "Added later")
    patch = diffs.diff(board.home, board.board, card)
    assert "b/work.txt" in patch and "b/lib/old.txt" in patch
    assert shown != branches.branch_tip(card) == git(repo, "rev-parse", "HEAD")
