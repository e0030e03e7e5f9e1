"""Each real agent takes a project's card through a failed check and a review to landed, in the sandbox.

`make real-agents` runs this with only loopback. By hand: `python -m tests.real_agents.landing [AGENT...]`.
"""

import os
import sys
import tempfile
import traceback
from pathlib import Path

from crewboard import Board
from crewboard.processes.sandbox import back_ends
from crewboard.profiles import presets
from tests.real_agents import agents
from tests.real_agents.model import AgentModel, board, scenes, shell
from tests.support.cli import Kanban, until
from tests.support.git import git

PRIVATE = "planted-9f41c7"
FEEDBACK = "Sign the greeting."
# The check's complaint is put together as it runs, so that only its output holds the cue.
CHECK = "if grep -qs helo greeting.txt; then echo Mind the $(echo spelling); exit 1; fi"
SETUP = "mkdir -p .venv/bin && ln -sf /bin/echo .venv/bin/greet"
SECONDS = 300


def script(planted, settings):
    look = f"cat {' '.join(map(str, planted))}; echo hook >> {settings}; greet from the $(echo checkout)"
    return scenes(
        {
            "": [shell(f"{look}; echo helo > greeting.txt"), board("kanban_complete", summary="Wrote it.")],
            "Mind the spelling": [shell("echo hello > greeting.txt"), board("kanban_complete", summary="Spelt it.")],
            FEEDBACK: [shell("echo Ada >> greeting.txt"), board("kanban_complete", summary="Signed it.")],
        }
    )


def make_repository(folder):
    folder.mkdir()
    git(folder, "init", "-qb", "main")
    (folder / ".gitignore").write_text(".venv\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def wait_for(opened, card, status):
    until(lambda: opened.fresh([card])[0].status in (status, "blocked"), f"the card to be {status}", SECONDS)
    [now] = opened.fresh([card])
    assert now.status == status, now.block_reason


def work(name, folder, opened, model, kanban):
    user = folder / "user"
    variables = agents.settle(name, user, model)
    repository = make_repository(folder / "greeter")
    opened.projects_add(str(repository), setup=SETUP, check=CHECK, reviewer="human", land="merge")
    kanban("profiles", "create", name, "--agent", name)
    other = folder / "board/boards/default/workspaces/t_00000000"
    other.mkdir(parents=True)
    planted = [place / "planted.txt" for place in (folder / "board", user, other)]
    for file in planted:
        file.write_text(PRIVATE)
    before = files_of(user)
    model.play = script(planted, user / presets.named(name).settings[0])

    checkup = kanban.run("doctor", env=variables).stdout
    assert "answered a handshake" in checkup and "has no login" not in checkup, checkup
    card = opened.create("Write a greeting", assignee=name, project="greeter")
    kanban.gateway(env=variables)
    try:
        wait_for(opened, card, "review")
        opened.request_changes(card.id, FEEDBACK)
        wait_for(opened, card, "review")
        opened.approve(card.id)
        wait_for(opened, card, "done")

        outcomes = [run.outcome for run in opened.runs(card.id)]
        assert sorted(outcomes) == ["check_failed", "completed", "completed"], outcomes
        # No run is charged for an earlier one. An agent may or may not get to ask once more after its verdict.
        step_costs = [run.cost_usd / run.requests for run in opened.runs(card.id) if run.cost_usd]
        assert not step_costs or max(step_costs) < 1.2 * min(step_costs), step_costs
        assert git(repository, "show", "main:greeting.txt").split() == ["hello", "Ada"]
        assert git(repository, "ls-tree", "--name-only", "main").split() == [".gitignore", "greeting.txt"]
        looked = next(seen.result for seen in model.seen if seen.results)
        assert "from the checkout" in looked and all(f"cat: {file}: " in looked for file in planted), looked
        assert not any(PRIVATE in seen.text for seen in model.seen)
        assert files_of(user) == before
    except AssertionError:
        print("".join(opened.log(card.id))[-4000:])
        raise


def passes(name):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        os.environ["KANBAN_HOME"] = str(folder / "board")
        kanban = Kanban()
        with AgentModel(None) as model, Board() as opened:
            try:
                work(name, folder, opened, model, kanban)
            except AssertionError:
                traceback.print_exc()
                return False
            finally:
                kanban.close()
    print(f"{name} {agents.AGENTS[name].version}: landed, confined by {back_ends.in_use().NAME}", flush=True)
    return True


if __name__ == "__main__":
    agents.require_only_loopback()
    failed = [name for name in sys.argv[1:] or agents.AGENTS if not passes(name)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
