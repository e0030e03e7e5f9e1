"""The base, the remote and the lander's own life change in the middle of a landing."""

import subprocess
import sys

import pytest

from crewboard import Board
from crewboard.processes import process_trees
from tests.support.cli import until
from tests.support.git import git
from tests.support.landing import Crew

# A real lander, with a shell command run just before or after one of its functions. $PPID is the lander.
_LANDER = """
import pkgutil, subprocess, sys
from crewboard.landing.__main__ import main
owner, name, when, command = sys.argv[1:5]
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)
def once(*arguments):
    setattr(owner, name, real)
    result = real(*arguments) if when == "after" else None
    subprocess.run(command, shell=True, check=True)
    return result if when == "after" else real(*arguments)
setattr(owner, name, once)
main(*sys.argv[5:])
"""
LOCAL = "crewboard.workspaces.merging.local_base"
REMOTE = "crewboard.workspaces.merging.remote_base"
KILL = "kill -9 $PPID"


def lander(crew, when, owner, name, command):
    arguments = [owner, name, when, command, crew.board.home.path, "default", "app"]
    return subprocess.run([sys.executable, "-c", _LANDER, *arguments], check=False).returncode


def merges(repo):
    return len(git(repo, "rev-list", "--merges", "main").split())


@pytest.mark.parametrize(
    ("push", "step"),
    [
        (False, ("before", LOCAL, "move")),
        (False, ("after", LOCAL, "_switch")),
        (False, ("after", "crewboard.workspaces.merging.merges", "remove_branches")),
        (True, ("after", REMOTE, "push")),
        (True, ("after", LOCAL, "_switch")),
    ],
)
def test_card_lands_once_wherever_its_lander_is_killed(board, kanban, tmp_path, push, step):
    crew = Crew(board, tmp_path, push=push)
    card = crew.queued("echo one > one.txt; echo new > shared.txt")
    assert lander(crew, *step, KILL) == -9

    kanban("dispatch")

    assert crew.events(card).count("landed") == crew.events(card).count("completed") == 1
    assert merges(crew.repo) == merges(crew.remote if push else crew.repo) == 1
    assert git(crew.repo, "status", "--porcelain") == ""
    assert git(crew.repo, "branch", "--format=%(refname:short)") == "main"


def test_card_cancelled_after_a_kill_leaves_the_checkout_as_it_was(crew, kanban, board):
    card = crew.queued("echo one > one.txt")
    lander(crew, "after", LOCAL, "_switch", KILL)
    board.cancel([card.id])

    kanban("dispatch")

    assert not (crew.repo / "one.txt").exists()
    assert (merges(crew.repo), git(crew.repo, "status", "--porcelain")) == (0, "")


def test_card_cancelled_during_the_check_does_not_land(crew):
    cancelled, other = crew.queued("echo one > one.txt"), crew.queued("echo two > two.txt")
    lander(crew, "after", "crewboard.landing.checks", "run", f"{sys.executable} -m crewboard cancel {cancelled.id}")

    assert crew.files() == {"shared.txt", "old.txt", "two.txt"}
    assert crew.now(other).status == "done"


def test_gc_spares_the_checkout_of_a_check(crew):
    card = crew.queued("echo one > one.txt")
    lander(crew, "after", "crewboard.workspaces.git.checkouts", "make", f"{sys.executable} -m crewboard gc")

    assert crew.now(card).status == "done"


def test_commit_made_during_the_move_is_kept(crew):
    card = crew.queued("echo one > one.txt")
    commit = "git -c user.name=Ada -c user.email=a@b commit-tree -p main -m Mine main^{tree}"
    lander(crew, "after", LOCAL, "_switch", f"cd '{crew.repo}' && git update-ref refs/heads/main $({commit})")

    assert git(crew.repo, "log", "-1", "--format=%s", "main^") == "Mine"
    assert (crew.now(card).status, git(crew.repo, "status", "--porcelain")) == ("done", "")


def test_rejected_push_starts_over_and_checks_again(pushing):
    fine, broken = pushing.queued("echo one > one.txt"), pushing.queued("echo old.txt > needs")
    git(pushing.colleague, "rm", "-q", "old.txt")
    git(pushing.colleague, "commit", "-qm", "Remove a file")
    pushing.commit(pushing.repo, {"unpushed.txt": "mine\n"})
    own = git(pushing.repo, "rev-parse", "main")

    lander(pushing, "before", REMOTE, "push", f"git -C {pushing.colleague} push -q")

    assert pushing.files(pushing.remote) == {"shared.txt", "one.txt"}
    assert (pushing.now(fine).status, pushing.now(broken).status) == ("done", "ready")
    assert git(pushing.repo, "rev-parse", "main") == own


def test_remote_that_refuses_holds_the_card_and_says_why(pushing, kanban):
    card = pushing.queued("echo one > one.txt")
    hook = pushing.remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho main is protected >&2\nexit 1\n")
    hook.chmod(0o755)
    git(pushing.repo, "config", "remote.origin.receivepack", "env -u GIT_CONFIG_PARAMETERS git-receive-pack")
    pushing.land()
    assert "main is protected" in pushing.now(card).waiting
    assert "main is protected" in kanban.run("doctor").stdout

    hook.unlink()
    kanban("dispatch")
    assert pushing.on_main("one.txt", pushing.remote) == "one"


def test_credentials_for_pushing_reach_neither_worker_nor_check(board, kanban, tmp_path, monkeypatch):
    blind = '! { env; git config --list; cat ~/.git-credentials; } 2>&1 | grep "s3[c]ret"'
    crew = Crew(board, tmp_path, push=True, check=blind)
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\ntest "$SSH_AUTH_SOCK" = s3cret && exec sh -c "$2"\n')
    ssh.chmod(0o755)
    git(crew.repo, "remote", "set-url", "origin", f"s3cret@forge.invalid:{crew.remote}")
    for name, value in {"SSH_AUTH_SOCK": "s3cret", "GIT_SSH": str(ssh), "GIT_SSH_VARIANT": "simple"}.items():
        monkeypatch.setenv(name, value)
    crew.card(f"{blind} && echo one > one.txt")

    kanban("dispatch")

    assert crew.on_main("one.txt", crew.remote) == "one"


def test_stopped_lander_is_replaced_when_its_lease_ends(postgres_url, kanban, tmp_path):
    with Board() as board:
        board.config_set("lease_seconds", "3")
        crew = Crew(board, tmp_path)
        card = crew.queued("echo one > one.txt")
        arguments = [LOCAL, "move", "before", "kill -STOP $PPID", board.home.path, "default", "app"]
        with subprocess.Popen([sys.executable, "-c", _LANDER, *arguments]) as stopped:
            try:
                until(lambda: process_trees.is_stopped(stopped.pid))
                kanban("dispatch")
                assert stopped.wait(30) < 0
            finally:
                stopped.kill()
        assert (crew.now(card).status, merges(crew.repo)) == ("done", 1)
