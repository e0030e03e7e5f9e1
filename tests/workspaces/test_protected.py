"""Ignored and filtered files, with the real git-crypt and git-lfs."""

import shutil
import subprocess

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict
from tests.support.checkouts import claimed, commit, every_object, shell
from tests.support.git import git
from tests.support.workers import now

SECRET = "hunter2"


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    (folder := tmp_path / "ada").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return folder


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.fixture
def vault(repo):
    needs("git-crypt")
    git(repo, "crypt", "init")
    commit(repo, {".gitattributes": "secrets/** filter=git-crypt diff=git-crypt\n", "secrets/old": "first\n"})
    return repo


def checked_out(repo, card, name):
    return git(repo, "cat-file", "--filters", f"{card.branch_name}:{name}")


@pytest.mark.parametrize("where", ["setting", "default", "xdg", "variable", "exclude", "include", "conditional"])
def test_a_file_that_the_user_ignores_is_not_committed(board, kanban, repo, user, monkeypatch, where):
    setting = "[core]\nexcludesFile = ~/ignored\n"
    files = {
        "setting": {".gitconfig": setting},
        "default": {".config/git/ignore": ".env"},
        "xdg": {"xdg/git/ignore": ".env"},
        "variable": {"elsewhere": setting},
        "exclude": {repo / ".git/info/exclude": ".env"},
        "include": {".gitconfig": "[include]\npath = more\n", "more": setting},
        "conditional": {".gitconfig": f'[includeIf "gitdir:{repo}/"]\npath = more\n', "more": setting},
    }
    for name, text in {"ignored": "\ufeff.env\r\n", **files[where]}.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_text(text)
    if where == "xdg":
        monkeypatch.setenv("XDG_CONFIG_HOME", str(user / "xdg"))
    if where == "variable":
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(user / "elsewhere"))
    board.profiles_create("sh", command=f"echo {SECRET} > .env; touch work; git add -A; git commit -qm Work")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert now(board, card).status == "done"
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "work"
    assert SECRET.encode() not in every_object(repo)


@pytest.mark.parametrize(
    "script",
    ["rm .gitignore", "echo '!.env' > lib/.gitignore", "git add -f lib/.env", "git add -f .; git commit -qm All"],
)
def test_a_worker_cannot_lift_the_users_ignore_rules(board, repo, script):
    commit(repo, {".gitignore": ".env\n"})
    card, folder = claimed(board, repo)
    shell(folder, f"echo {SECRET} > lib/.env; {script}")
    with pytest.raises(Conflict, match=r"ignore rules name .*: lib/\.env"):
        board.complete(card.id)
    assert SECRET.encode() not in every_object(repo)
    git(repo, "config", "--add", "kanban.allow", "lib/.env")
    board.complete(card.id)
    assert checked_out(repo, card, "lib/.env") == SECRET


def test_rules_that_a_parent_deleted_still_bind_its_child(board, repo):
    commit(repo, {".gitignore": ".env\n"})
    parent, folder = claimed(board, repo)
    (folder / ".gitignore").unlink()
    board.complete(parent.id)
    git(repo, "switch", "-qc", "older", "HEAD~")
    card, folder = claimed(board, repo, parents=[parent.id])
    (folder / ".env").write_text(SECRET)
    with pytest.raises(Conflict, match="ignore rules"):
        board.complete(card.id)


def test_an_ignored_file_that_was_committed_and_removed_is_in_no_commit(board, repo):
    commit(repo, {".gitignore": ".env\n"})
    card, folder = claimed(board, repo)
    shell(folder, f"echo {SECRET} > .env; touch work; git add -f .; git commit -qm Oops")
    shell(folder, "git rm -q --cached .env; git commit -qm Undo")
    board.complete(card.id)
    assert SECRET.encode() not in every_object(repo)
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "work"
    assert git(repo, "log", "-1", "--format=%b", card.branch_name).endswith("- Oops\n- Undo")


def test_a_tracked_file_that_matches_an_ignore_rule_is_saved(board, repo):
    commit(repo, {".gitignore": "*.txt\n"})
    card, folder = claimed(board, repo)
    shell(folder, "echo new > lib/old.txt; touch ':(odd' 'a b'; git add -A; git commit -qm Mine")
    board.complete(card.id)
    assert git(repo, "log", "-1", "--format=%s", card.branch_name) == "Mine"


@pytest.mark.parametrize(
    "then",
    [
        "true",
        "git add -A; git commit -qm Mine",
        "mv .gitattributes x; git add -A; git commit -qm Mine; mv x .gitattributes",
        "git checkout -qb side; git add -A; git commit -qm Mine",
    ],
)
def test_files_under_git_crypt_are_saved_encrypted(board, vault, then):
    card, folder = claimed(board, vault)
    assert shell(folder, "cat secrets/old; git status --short") == "first"
    shell(folder, f"echo {SECRET} >> secrets/old; echo {SECRET} > secrets/new; {then}")
    board.complete(card.id)
    assert SECRET.encode() not in every_object(vault)
    assert checked_out(vault, card, "secrets/old") == f"first\n{SECRET}"
    assert checked_out(vault, card, "secrets/new") == SECRET
    board.archive(card.id)
    assert board.gc().workspaces == [card.id]


def test_a_supervisor_encrypts_with_its_cut_down_environment(board, kanban, vault):
    board.profiles_create("sh", command=f"echo {SECRET} > secrets/new")
    card = board.create("card", assignee="sh", workspace=f"worktree:{vault}")
    kanban("dispatch")
    assert checked_out(vault, card, "secrets/new") == SECRET and SECRET.encode() not in every_object(vault)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("rm .gitattributes", "lacks the filter"),
        ("echo '* -filter' > secrets/.gitattributes; git add -A; git commit -qm Mine", "lacks the filter"),
        ("git add -A; git commit -qm Mine; git checkout -q --detach HEAD~", "without their filter"),
    ],
)
def test_a_worker_cannot_get_around_a_filter(board, vault, script, words):
    card, folder = claimed(board, vault)
    shell(folder, f"echo {SECRET} > secrets/new; {script}")
    with pytest.raises(Conflict, match=f"{words}.*secrets/new"):
        board.complete(card.id)
    assert SECRET.encode() not in every_object(vault)


def test_a_file_that_the_workers_git_checked_out_is_not_encrypted_twice(board, vault):
    card, folder = claimed(board, vault)
    shell(folder, "rm secrets/old; git checkout -q .; touch work")
    board.complete(card.id)
    assert git(vault, "diff", "--name-only", "main", card.branch_name) == "work"


def test_a_locked_repository_takes_only_work_that_needs_no_key(board, vault, tmp_path):
    git(tmp_path, "clone", "-q", vault, locked := tmp_path / "locked")
    card, folder = claimed(board, locked)
    shell(folder, f"touch work; echo {SECRET} > secrets/new")
    with pytest.raises(Conflict, match=r"need the git filter git-crypt.*secrets/new"):
        board.complete(card.id)
    (folder / "secrets/new").unlink()
    board.complete(card.id)
    assert git(locked, "diff", "--name-only", "main", card.branch_name) == "work"


def test_a_filter_never_runs_the_workers_script_and_its_failure_saves_nothing(board, repo, tmp_path):
    commit(repo, {".gitattributes": "*.key filter=own\n"})
    git(repo, "config", "filter.own.clean", "sh clean.sh")
    card, folder = claimed(board, repo)
    shell(folder, f"echo 'touch {tmp_path}/ran; cat' > clean.sh; echo {SECRET} > a.key")
    with pytest.raises(Conflict, match="filter 'own' failed"):
        board.complete(card.id)
    assert not (tmp_path / "ran").exists() and SECRET.encode() not in every_object(repo)


def test_large_files_go_to_the_users_lfs_store(board, repo):
    needs("git-lfs")
    git(repo, "lfs", "install")
    commit(repo, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "small\n"})
    card, folder = claimed(board, repo)
    assert (folder / "old.bin").read_text() == "small\n"
    shell(folder, "seq 50000 > old.bin; git commit -qam Grow; echo '*.dat filter=lfs' >> .gitattributes; seq 9 > a.dat")
    board.complete(card.id)
    for name in ("old.bin", "a.dat"):
        assert git(repo, "show", f"{card.branch_name}:{name}").startswith("version https://git-lfs")
    grown = (folder / "old.bin").read_text()
    board.archive(card.id)
    assert board.gc().workspaces == [card.id]
    subprocess.run(["git", "-C", repo, "merge", "-q", card.branch_name], check=True)
    assert (repo / "old.bin").read_text() == grown and b"49999\n" not in every_object(repo)


KEYS = f"user = ada\npassword = {SECRET}\nhost = db.internal\n"


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("mkdir config; git mv secrets config/secrets; git commit -qm Move", "config/secrets/keys"),
        ("mv secrets/keys keys", "keys"),
        ("cp secrets/keys keys", "keys"),
        ("sed s/ada/bob/ secrets/keys > keys", "keys"),
        ("cat secrets/keys >> lib/old.txt; rm secrets/keys; git checkout -q secrets", "lib/old.txt"),
    ],
)
def test_a_filtered_file_is_not_moved_or_copied_out_of_its_filter(board, vault, script, name):
    commit(vault, {"secrets/keys": KEYS})
    card, folder = claimed(board, vault)
    shell(folder, script)
    with pytest.raises(Conflict, match=f"{name} \\(from secrets/keys\\)"):
        board.complete(card.id)
    assert SECRET.encode() not in every_object(vault)
    for allowed in ("config", name):
        git(vault, "config", "--add", "kanban.allow", allowed)
    board.complete(card.id)
    assert SECRET in git(vault, "show", f"{card.branch_name}:{name}")


@pytest.mark.parametrize(
    "script",
    [
        "git mv secrets/keys secrets/renamed; git commit -qm Move",
        "git mv secrets vault; echo 'vault/** filter=git-crypt' >> .gitattributes; git commit -qam Move",
        "cp secrets/keys keys; git add keys; git commit -qm Oops; git rm -q keys; git commit -qm Undo; touch work",
        "sed 's/=.*/=/' secrets/keys > example; printf 'first\\nsecond\\n' > order; touch empty",
    ],
)
def test_work_that_leaves_filtered_files_under_their_filter_is_saved(board, vault, script):
    commit(vault, {"secrets/keys": KEYS, "secrets/empty": ""})
    card, folder = claimed(board, vault)
    shell(folder, script)
    assert board.complete(card.id)[0].status == "done"
    assert SECRET.encode() not in every_object(vault)


def test_text_that_files_of_one_kind_share_is_no_copy_of_a_filtered_file(board, vault):
    common = "apiVersion: v1\nmetadata:\n  name: the-shop-application\n  namespace: production-in-europe\n"
    commit(vault, {"secrets/db.yaml": f"{common}key: {SECRET}\n", "service.yaml": common, "secrets/none.json": "{}\n"})
    card, folder = claimed(board, vault)
    shell(folder, "sed 's/^key.*/kind: Account/' secrets/db.yaml > account.yaml; echo '{}' > tsconfig.json")
    assert board.complete(card.id)[0].status == "done"
    assert SECRET.encode() not in every_object(vault)


def test_a_large_file_is_not_moved_out_of_lfs(board, repo):
    needs("git-lfs")
    git(repo, "lfs", "install")
    commit(repo, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "large\n"})
    card, folder = claimed(board, repo)
    shell(folder, "mv old.bin old.dat")
    with pytest.raises(Conflict, match=r"old\.dat \(from old\.bin\)"):
        board.complete(card.id)
