"""Repositories as people have them: submodules, sparse, shallow and partial clones, odd names and line ends."""

import os
import shutil

import pytest

from crewboard import Board
from crewboard.domain.errors import Invalid
from crewboard.workspaces.git import checkouts, diffs, worktrees
from tests.support.checkouts import claimed, commit, shell
from tests.support.git import add_submodule, git, repository


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


def changes(repo, card):
    return git(repo, "diff", "--name-status", "--no-renames", "HEAD", f"refs/heads/{card.branch_name}").split()


def merge_base_in(board, card, base):
    worktrees.prepare(board.home, board.board, card, [], board.current.mask, merge=[base])


def test_a_newer_base_is_merged_in_and_its_conflict_goes_straight_to_the_worker(board, repo):
    card, folder = claimed(board, repo)
    (folder / "lib/old.txt").write_text("card\n")
    board.complete(card.id)
    commit(repo, {"lib/old.txt": "base\n", "other": "other\n"})
    merge_base_in(board, card, git(repo, "rev-parse", "HEAD"))
    assert worktrees.state(board.home, board.board, card).marked == ["lib/old.txt"]
    (folder / "lib/old.txt").write_text("both\n")
    patch = diffs.diff(board.home, board.board, card)
    assert "-base\n+both" in patch and "other" not in patch and (folder / "other").exists()


def test_submodules_come_from_the_users_copies_and_follow_the_base(board, repo, tmp_path):
    library = repository(tmp_path / "library")
    add_submodule(library, repository(tmp_path / "inner"), "inner")
    add_submodule(repo, library, "vendor/库")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "-q", "update", "--init", "--recursive")
    shutil.rmtree(tmp_path / "library")
    shutil.rmtree(tmp_path / "inner")
    card, folder = claimed(board, repo, tenant="acme")
    assert (folder / "vendor/库/inner/lib/old.txt").read_text() == "old\n"
    assert shell(folder, "git status --short; git submodule status --recursive | grep -c '^ '") == "2"

    commit(repo / "vendor/库", {"newer": ""})
    git(repo, "commit", "-qm", "Move", "vendor/库")
    merge_base_in(board, card, git(repo, "rev-parse", "HEAD"))
    assert (folder / "vendor/库/newer").exists()
    (folder / "work").touch()
    board.complete(card.id)
    assert changes(repo, card) == ["A", "work"]
    board.archive(card.id)
    assert board.gc().workspaces == [card.id]


def test_an_edit_in_a_submodule_survives_a_base_that_moves_it(board, repo, tmp_path):
    add_submodule(repo, repository(tmp_path / "library"), "sub")
    card, folder = claimed(board, repo)
    (folder / "sub/lib/old.txt").write_text("edit\n")
    commit(repo / "sub", {"newer": ""})
    git(repo, "commit", "-qm", "Move", "sub")
    merge_base_in(board, card, git(repo, "rev-parse", "HEAD"))
    assert (folder / "sub/lib/old.txt").read_text() == "edit\n"


def test_a_submodule_that_the_user_lacks_is_left_empty(board, repo, tmp_path):
    add_submodule(repo, repository(tmp_path / "library"), "sub")
    git(repo, "submodule", "-q", "deinit", "sub")
    card, folder = claimed(board, repo)
    board.complete(card.id)
    assert not any((folder / "sub").iterdir()) and changes(repo, card) == []


def test_git_works_in_a_submodule_inside_the_sandbox(board, kanban, repo, tmp_path):
    add_submodule(repo, repository(tmp_path / "library"), "sub")
    board.profiles_create("sh", command="true")
    check = "git status --short && git -C sub log --format=%s | grep Start"
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify=check)
    kanban("dispatch")
    assert board.fresh([card])[0].status == "done"


def test_a_checkout_that_is_used_again_keeps_only_ignored_and_unchanged_files(repo, tmp_path):
    add_submodule(repo, repository(tmp_path / "library"), "sub")
    commit(repo, {".gitignore": "built\n", "same": "same\n", "dropped": ""})
    checkouts.make(repo, "HEAD", folder := tmp_path / "check")
    shell(folder, "touch built stray sub/stray; echo x > lib/old.txt; touch -d 2001-01-01 same")
    before = (folder / "same").stat().st_mtime
    git(repo, "rm", "-q", "dropped")
    commit(repo, {"new": ""})
    checkouts.make(repo, "HEAD", folder)
    assert shell(folder, "git status --short --ignored; git rev-parse HEAD").split() == [
        *("!!", "built", git(repo, "rev-parse", "HEAD"))
    ]
    assert (folder / "same").stat().st_mtime == before and (folder / "sub/lib/old.txt").exists()


@pytest.mark.parametrize(
    "options", ["--depth=1", "--filter=blob:none", "--filter=tree:0", "--sparse", "--sparse --filter=blob:none"]
)
def test_a_shallow_partial_or_sparse_clone(board, repo, tmp_path, options, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    commit(repo, {"top": "1\n", "gone": "", "far/away": "far\n"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", *options.split(), f"file://{repo}", clone := tmp_path / "clone")
    card, folder = claimed(board, clone)
    is_sparse = "sparse" in options
    assert (folder / "far/away").exists() is not is_sparse
    shell(folder, "echo 2 > top; git commit -qam Two; rm gone; mkdir elsewhere; touch elsewhere/new")

    commit(repo, {"fetched": "later\n"})
    git(clone, "fetch", "-q")
    merge_base_in(board, card, git(clone, "rev-parse", "origin/main"))
    assert (folder / "fetched").read_text() == "later\n" and shell(folder, "git status --short") == ""
    board.complete(card.id)
    assert changes(clone, card) == ["A", "elsewhere/new", "A", "fetched", "D", "gone", "M", "top"]
    if is_sparse and "blob" in options:
        missing = git(clone, "rev-list", "--objects", "--missing=print", "HEAD")
        assert f"?{git(repo, 'rev-parse', 'HEAD:far/away')}" in missing


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git sparse-checkout add far; echo near > far/away; rm far/gone", ["M", "far/away", "D", "far/gone"]),
        ("rm -rf .git; git init -q; git add .", []),
        ("echo damaged > .git/index", []),
    ],
)
def test_a_file_outside_a_sparse_checkout_is_deleted_only_on_purpose(board, repo, script, expected):
    commit(repo, {"far/away": "far\n", "far/gone": ""})
    git(repo, "sparse-checkout", "set", "lib")
    card, folder = claimed(board, repo)
    shell(folder, script)
    board.complete(card.id)
    assert changes(repo, card) == expected


@pytest.mark.parametrize("branch", ["修复/登录", "v1", None])
def test_any_branch_name_beside_a_tag_and_a_branch_called_kanban(board, repo, branch):
    git(repo, "branch", "kanban")
    git(repo, "tag", "v1")
    card, folder = claimed(board, repo, branch=branch)
    shell(folder, "touch a; git add a; git commit -qm A; touch b")
    (done,) = board.complete(card.id)
    assert done.branch_name == (branch or f"kanban-{card.id}") and changes(repo, done) == ["A", "a", "A", "b"]
    with pytest.raises(Invalid, match='beside your branch "main"'):
        board.create("card", workspace=f"worktree:{repo}", branch="main/fix")


def test_line_ends_are_converted_as_the_users_git_does(board, repo):
    git(repo, "config", "core.autocrlf", "true")
    card, folder = claimed(board, repo)
    assert (folder / "lib/old.txt").read_bytes() == b"old\r\n"
    shell(folder, r"printf 'a\r\n' > a; git add a; git commit -qm A; printf 'b\r\n' > b")
    board.complete(card.id)
    assert [git(repo, "cat-file", "-s", f"{card.branch_name}:{name}") for name in "ab"] == ["2", "2"]


def test_a_sha256_repository(board, tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256", repo := tmp_path / "new")
    commit(repo, {"a": ""})
    card, folder = claimed(board, repo, tenant="acme")
    shell(folder, "echo 1 > a; git commit -qam A; touch b")
    board.complete(card.id)
    assert changes(repo, card) == ["M", "a", "A", "b"]


def test_an_edit_that_keeps_a_files_size_and_time_is_saved(board, repo):
    card, folder = claimed(board, repo)
    before = (file := folder / "lib/old.txt").stat()
    file.write_text("new\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    board.complete(card.id)
    assert git(repo, "show", f"{card.branch_name}:lib/old.txt") == "new"
