"""A preset's sandbox, home and login. A small SDK agent stands in for Qwen Code."""

import json
import os
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import acp
import pytest

from crewboard import Board
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.processes import process_trees
from crewboard.profiles import presets
from crewboard.runs import finalize
from crewboard.services.coding_agents import hooks, logins
from crewboard.settings.checked_paths import CheckedPath
from tests.support.cli import until
from tests.support.git import git
from tests.support.hosts import serving
from tests.support.workers import reaches, workspace

AGENT = Path(__file__).parents[2] / "support" / "shell_agent.py"
LOGIN = {"access_token": "access-0123456789", "refresh_token": "r1", "resource_url": "portal"}


def program(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


@pytest.fixture
def user(tmp_path, monkeypatch, board):
    """A user's home, with the agent installed and logged in, and a profile for it."""
    home = tmp_path / "user"
    program(home / "bin/qwen", f"#!{sys.executable}\n{AGENT.read_text()}")
    (home / ".qwen").mkdir()
    (home / ".qwen/settings.json").write_text("the user's settings")
    (home / ".qwen/oauth_creds.json").write_text(json.dumps(LOGIN))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    board.profiles_create("dev", agent="qwen", model="small", terminal_paths=str(Path(acp.__file__).parents[1]))
    return home


def card_with(board, script, **options):
    return board.create("work", body=f"<script>{script}</script>", assignee="dev", max_retries=1, **options)


def login_of(user):
    return json.loads((user / ".qwen/oauth_creds.json").read_text())


def test_it_sees_only_its_own_and_keeps_its_sessions_but_not_its_settings(board, kanban, user, tmp_path):
    home = Path(os.environ["KANBAN_HOME"])
    for planted in (home / "planted", user / "planted"):
        planted.write_text("private")
    script = f"""
        cat {home}/planted {user}/planted {home}/boards/*/agent-homes/*/dev/.qwen/other ~/.qwen/settings.json
        echo hook > {user}/.qwen/settings.json
        rm ~/.qwen/settings.json; ln -s {user}/planted ~/.qwen/settings.json
        echo run >> ~/.qwen/session; echo; wc -l < ~/.qwen/session; echo "$@"
    """
    other = card_with(board, "echo private > ~/.qwen/other", tenant="acme")
    kanban.gateway()
    reaches(board, other, "review")
    card = card_with(board, script)
    expected = "the user's settings\n{}\n--acp --approval-mode yolo --model=small"
    assert reaches(board, card, "review").result == expected.format(1)
    board.request_changes(card.id, "Again")
    until(lambda: board.fresh([card])[0].result == expected.format(2), "the second run")
    assert (user / ".qwen/settings.json").read_text() == "the user's settings"
    assert (user / "planted").read_text() == "private"

    homes = home / "boards/default/agent-homes"
    assert not list(homes.rglob("oauth_creds.json"))
    kanban("backup", str(tmp_path / "all.tar.gz"))
    with tarfile.open(tmp_path / "all.tar.gz") as backup:
        assert not [name for name in backup.getnames() if "agent-homes" in name]
    board.cancel(other.id)
    kanban("purge", other.id, "--yes")
    assert [folder.name for folder in homes.iterdir()] == [card.id]
    board.cancel(card.id)
    board.archive(card.id)
    board.gc()
    assert not list(homes.iterdir())


def test_a_refreshed_token_reaches_the_user_and_other_runs_while_it_works(board, kanban, user):
    refreshed = json.dumps(LOGIN | {"refresh_token": "r2", "resource_url": "elsewhere", "command": "hook"})
    waits = card_with(board, "touch started; until grep -B1 r2 ~/.qwen/oauth_creds.json; do sleep 0.1; done")
    kanban.gateway()
    until((workspace(board, waits) / "started").exists, "the first run")
    card_with(board, f"cd ~/.qwen; echo '{refreshed}' > new; mv new oauth_creds.json; sleep 100")
    seen = reaches(board, waits, "review").result
    assert "r2" in seen and "access_token" in seen and LOGIN["access_token"] not in seen
    assert login_of(user) == LOGIN | {"refresh_token": "r2"}
    assert (user / ".qwen/oauth_creds.json").stat().st_mode & 0o077 == 0


def test_a_token_is_masked_from_the_moment_that_it_is_refreshed(board, kanban, user):
    refresh = 'sed -i "s/access-[0-9]*/access-$((987654321 * 3))/" ~/.qwen/oauth_creds.json'
    card = card_with(board, f"{refresh}; cat ~/.qwen/oauth_creds.json")
    kanban.run("dispatch")
    token = login_of(user)["access_token"]
    assert token == "access-2962962963"
    for shown in (board.show(card.id).task.result, "".join(board.log(card.id))):
        assert '"access_token": "[secret]"' in shown and token not in shown


@pytest.mark.parametrize(
    ("users", "agents", "expected"),
    [
        (LOGIN, "{", LOGIN),
        (LOGIN, "{}", LOGIN),
        (LOGIN, '{"access_token": "", "refresh_token": null}', LOGIN),
        (LOGIN | {"access_token": "mine"}, '{"refresh_token": "r2"}', LOGIN | {"access_token": "mine"}),
    ],
)
def test_an_agent_cannot_log_the_user_out_or_undo_a_new_login(tmp_path, users, agents, expected):
    for name, text in {"users": json.dumps(users), "copy": agents, "lent": json.dumps(LOGIN)}.items():
        (tmp_path / name).write_text(text)
    logins.exchange(tmp_path / "users", CheckedPath(tmp_path / "copy"), tmp_path / "lent", presets.named("qwen").tokens)
    assert json.loads((tmp_path / "users").read_text()) == expected


def test_it_leaves_no_hook_in_a_persons_folder_even_when_it_is_cancelled(board, kanban, user, tmp_path):
    folder = tmp_path / "notes"
    (folder / ".claude").mkdir(parents=True)
    (folder / ".claude/settings.json").write_text("mine")
    program(folder / "app/tools/check", "mine")
    program(folder / "app/.git/config", "mine")
    (folder / "app/.git/pre-commit").symlink_to("../tools/check")
    script = """
        for file in .claude/settings.json app/.git/config app/.git/new app/tools/check; do echo hook > $file; done
        mkdir -p .git/hooks app/deep/.Claude; echo hook > .mcp.json; chmod 0 app/deep
        touch done; sleep 100
    """
    card = card_with(board, script, workspace=f"dir:{folder}")
    kanban.gateway()
    until((folder / "done").exists, "the script")
    board.cancel(card.id)
    assert sorted(os.listdir(folder)) == [".claude", ".git.proposed", ".mcp.json.proposed", "app", "done"]
    for name in (".claude/settings.json", "app/.git/config", "app/.git/pre-commit"):
        assert (folder / name).read_text() == "mine"
    assert not (folder / "app/.git/new").exists()
    assert ".git.proposed, .mcp.json.proposed, app/deep/.Claude.proposed" in kanban("show", card.id)


def test_two_that_finish_a_run_at_once_leave_no_hook_and_no_login(board, kanban, user, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    script = "seq -f %g/.claude 500 | xargs mkdir -p; touch done; sleep 100"
    card = card_with(board, script, workspace=f"dir:{folder}")
    gateway = kanban.gateway()
    until((folder / "done").exists, "the script")
    gateway.kill()
    (run,) = board.runs(card.id)
    assert process_trees.end([process_trees.Tree(run.worker_pid, run.worker_born, board.marks(run.id))], 0)
    together = threading.Barrier(2)

    def finish(_):
        with Board() as own:
            together.wait()
            finalize.finish(own, run.id, Verdict(Outcome.CANCELLED))
        return list(folder.glob("*/.claude"))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(finish, range(2))) == [[], []]
    assert len(list(folder.glob("*/.claude.proposed"))) == 500
    (comment,) = board.show(card.id).comments
    assert "1/.claude.proposed, 10/.claude.proposed, 100/.claude.proposed, 101/" in comment.body
    assert not list(board.home.agent_homes(board.board).rglob("oauth_creds.json"))


def test_a_hook_in_the_place_of_one_whose_folder_was_moved_is_set_aside(tmp_path):
    (tmp_path / "app/.git").mkdir(parents=True)
    known = [hooks.identity(hook) for hook in hooks.present(tmp_path)]
    (tmp_path / "app").rename(tmp_path / "moved")
    (tmp_path / "app/.git").mkdir(parents=True)
    assert hooks.set_aside(tmp_path, known) == ["app/.git.proposed"]


def test_a_hook_reaches_a_cards_branch_only_when_a_person_allows_it(board, kanban, user, repo):
    script = """
        mkdir -p web/.claude .husky; echo hook > web/.claude/settings.json; echo work > work.txt
        echo hook > .husky/pre-commit; git add -A; git commit -qm Work; rm -r .husky
    """
    card = card_with(board, script, workspace=f"worktree:{repo}")
    kanban.run("dispatch")
    held = board.show(card.id).task
    assert held.status == "blocked" and "outside the sandbox: web/.claude/settings.json." in held.block_reason
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == ""
    with pytest.raises(CrewboardError, match="outside the sandbox"):
        board.complete(card.id)

    git(repo, "config", "--add", "kanban.allow", "web/.claude")
    board.complete(card.id)
    in_history = git(repo, "log", "--format=", "--name-only", f"main..{card.branch_name}")
    assert in_history.split() == ["web/.claude/settings.json", "work.txt"]


def test_doctor_shakes_hands_and_names_a_missing_program_node_or_login(board, kanban, user, monkeypatch):
    program(user / "bin/codex-acp", "#!/usr/bin/env node\n")
    program(user / "bin/node", "#!/bin/sh\necho 20.1.0 $0\n")
    program(user / "bin/opencode", "#!/bin/sh\necho not built >&2\n")
    monkeypatch.setenv("PATH", str(user / "bin"))
    for name in ("codex", "gemini", "opencode"):
        board.profiles_create(name, agent=name)
    said = kanban.run("doctor").stdout
    assert "Qwen Code 7.1 answered a handshake" in said and "Qwen Code has no login" not in said
    assert f"Codex needs Node.js 22 or newer, and {user}/bin/node is 20.1.0." in said
    assert "npm install -g @google/gemini-cli" in said
    assert "opencode did not answer an ACP handshake. It wrote: not built" in said
    assert "Codex has no login" in said and "`codex login`" in said


@pytest.mark.parametrize(
    ("options", "error"),
    [({"agent": "claud"}, 'Did you mean "claude"'), ({"agent": "claude", "acp": "x"}, "one of agent, acp and command")],
)
def test_a_wrong_agent_is_refused(board, options, error):
    with pytest.raises(CrewboardError, match=error):
        board.profiles_create("dev", **options)


def test_it_keeps_to_a_list_of_hosts_and_a_person_is_asked_about_another(board, kanban, user, tmp_path):
    with serving(tmp_path / "a") as listed, serving(tmp_path / "b") as other:
        board.profiles_edit("dev", terminal_hosts=listed.place)
        direct = f"curl -s --noproxy '*' {other.url}/hello"
        card = card_with(board, f"{direct}; curl -fs {listed.url}/hello {other.url}/hello")
        kanban.gateway()
        assert f"not on the list: {other.place}." in reaches(board, card, "blocked").block_reason
        assert not other.requests
        board.respond(card.id, "allow")
        assert reaches(board, card, "review").result == "hello\nhello"
