"""The user's author, signature and conventions, with the real gpg and ssh-keygen."""

import subprocess
import tempfile

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict
from crewboard.services.doctor import projects as doctor_projects
from crewboard.workspaces.git import commits
from crewboard.workspaces.git.commands import Git
from tests.support.checkouts import claimed, commit, shell
from tests.support.git import git
from tests.support.workers import now

WORK = "touch a; git add a; git commit -qm 'feat: a'; touch b"


@pytest.fixture
def board(home, repo):
    git(repo, "config", "user.name", 'Ada "李" Lovelace')
    git(repo, "config", "user.email", "ada@example.org")
    with Board() as opened:
        yield opened


@pytest.fixture(params=["ssh", "openpgp"])
def signing(request, repo, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as keys:  # the path of gpg's socket must be short
        monkeypatch.setenv("GNUPGHOME", keys)
        settings = {"commit.gpgsign": "true", "gpg.format": request.param}
        if request.param == "ssh":
            make = 'ssh-keygen -qt ed25519 -N "" -f key; echo "ada@example.org $(cat key.pub)" > signers'
            settings |= {"user.signingkey": f"{keys}/key", "gpg.ssh.allowedSignersFile": f"{keys}/signers"}
        else:
            make = "gpg -q --batch --passphrase '' --quick-generate-key ada@example.org ed25519"
            settings["user.signingkey"] = "ada@example.org"
        subprocess.run(["sh", "-ec", make], cwd=keys, check=True)
        for key, value in settings.items():
            git(repo, "config", key, value)
        yield keys
        subprocess.run(["gpgconf", "--homedir", keys, "--kill", "gpg-agent"], check=True)


def log(repo, card, form):
    return git(repo, "log", f"--format={form}", f"main..{card.branch_name}").split("\n")


def hook(folder, script):
    folder.mkdir(exist_ok=True)
    (folder / "commit-msg").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "commit-msg").chmod(0o755)


def test_every_commit_is_the_users_and_signed_and_the_key_reaches_no_worker(board, kanban, repo, signing):
    board.profiles_create("sh", command=f"{WORK}; env > seen; git config --list >> seen")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify=f"! ls {signing}/*")
    kanban("dispatch")
    assert now(board, card).status == "done"
    assert log(repo, card, "%G? %an %ce") == ['G Ada "李" Lovelace ada@example.org'] * 2
    assert signing not in git(repo, "show", f"{card.branch_name}:seen")
    merge = commits.make(Git(repo), "main^{tree}", ["main", card.branch_name], "Merge\n")
    assert git(repo, "log", "-1", "--format=%G?", merge) == "G"
    board.archive(card.id)
    assert board.gc().workspaces == [card.id]


def test_doctor_tries_a_projects_signing(board, repo, signing):
    board.projects_add(str(repo), name="app", setup="", check="")
    objects = git(repo, "count-objects")
    assert [finding.level for finding in doctor_projects.check(board)] == ["note"]
    assert git(repo, "count-objects") == objects

    git(repo, "config", "user.signingkey", "/nonexistent")
    (finding,) = doctor_projects.check(board)
    assert finding.level == "problem" and "cannot be signed" in str(finding)


def test_nothing_unsigned_is_saved_when_signing_fails(board, repo):
    for key, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": "/nonexistent"}.items():
        git(repo, "config", key, value)
    card, folder = claimed(board, repo)
    shell(folder, WORK)
    with pytest.raises(Conflict, match="/nonexistent"):
        board.complete(card.id)
    assert log(repo, card, "%s") == [""]


def test_the_sign_off_the_type_and_the_template_are_followed(board, kanban, repo, tmp_path):
    for subject in ("fix(api): one", "feat: two"):
        git(repo, "commit", "-qs", "--allow-empty", "-m", subject)
    (tmp_path / "template").write_text("\ufeff# Say why\n")
    git(repo, "config", "commit.template", tmp_path / "template")
    card, folder = claimed(board, repo)
    told = kanban("context", card.id)
    assert "feat: two | fix(api): one | Start" in told and "\n# Say why" in told
    shell(folder, WORK)
    board.complete(card.id)
    signed = 'Ada "李" Lovelace <ada@example.org>'
    form = "%s, %(trailers:key=Signed-off-by,valueonly,separator=+)"
    assert log(repo, card, form) == [f"chore: card, {signed}", f"feat: a, {signed}"]


def test_the_users_hook_refuses_a_message_until_the_worker_rewords_it(board, kanban, repo):
    hook(repo / ".git/hooks", 'grep -q "^[A-Z]" "$1" || { echo Use a capital; exit 1; }; echo "\nChecked: yes" >> "$1"')
    script = "touch a; git add a; if grep -q 'a capital'; then git commit --amend -m Good; else git commit -m bad; fi"
    board.profiles_create("sh", command=script)
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert now(board, card).status == "done"
    assert log(repo, card, "%s %(trailers:separator=+)") == ["Good Checked: yes"]


def test_a_hook_that_needs_the_checkouts_files_does_not_stop_a_card(board, repo):
    hook(repo / ".git/hooks", "test -e lib/old.txt")
    card, folder = claimed(board, repo)
    shell(folder, WORK)
    board.complete(card.id)
    assert log(repo, card, "%s") == ["card", "feat: a"]
    (comment,) = board.show(card.id).comments
    assert "commit-msg hook refuses" in comment.body and "It was passed over" in comment.body
    assert now(board, card).status == "done"


@pytest.mark.parametrize("way", ["setting", "link"])
def test_a_hook_that_a_card_could_have_written_is_never_run(board, repo, tmp_path, way):
    hook(repo / "hooks", f"touch {tmp_path}/ran")
    commit(repo, {"hooks/commit-msg": (repo / "hooks/commit-msg").read_text()})
    if way == "setting":
        git(repo, "config", "core.hooksPath", "hooks")
    else:
        (repo / ".git/hooks").mkdir(exist_ok=True)
        (repo / ".git/hooks/commit-msg").symlink_to(repo / "hooks/commit-msg")
    card, folder = claimed(board, repo)
    shell(folder, WORK)
    hook(folder / ".git/hooks", f"touch {tmp_path}/ran")
    board.complete(card.id)
    assert log(repo, card, "%s") == ["card", "feat: a"] and not (tmp_path / "ran").exists()
