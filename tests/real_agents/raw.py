"""Each real agent works a card through a raw `--acp` profile: `python -m tests.real_agents.raw [AGENT...]`."""

import os
import sys
import tempfile
from pathlib import Path

from crewboard import Board
from tests.real_agents import agents
from tests.real_agents.model import AgentModel, board, shell, steps
from tests.support.cli import Kanban

EVERY_KIND = "read,search,edit,execute,think,other"


def complete(seen):
    assert "42" in seen.result, seen.result
    return board("kanban_complete", summary="Worked it out.")


def work(name, folder):
    os.environ["KANBAN_HOME"] = str(folder / "board")
    with AgentModel(steps(shell("expr 6 '*' 7 | tee answer.txt"), complete)) as model, Board() as opened:
        variables = agents.settle(name, folder / "user", model)
        opened.profiles_create(name, acp=agents.AGENTS[name].launch, acp_allow=EVERY_KIND)
        card = opened.create("Work out the answer", assignee=name, max_retries=1)
        Kanban()("dispatch", env=variables)
        [card] = opened.fresh([card])
        assert (card.status, card.result) == ("done", "Worked it out."), "".join(opened.log(card.id))
        assert (Path(card.workspace_path) / "answer.txt").read_text() == "42\n"
        print(f"{name} {agents.AGENTS[name].version}: done in {len(model.requests)} requests")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or agents.AGENTS:
        with tempfile.TemporaryDirectory() as temporary:
            work(chosen, Path(temporary))
