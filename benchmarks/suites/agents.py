"""The input that the built-in coder and five real coding agents send for the same scripted fix.

`make bench-agents` runs this with only loopback. Without REAL_AGENTS, it measures the coder alone.
"""

import os
import tempfile
from pathlib import Path

from benchmarks import ten_steps
from benchmarks.rig import Figure, gateway, rig
from tests.real_agents import agents
from tests.real_agents.model import AgentModel, steps
from tests.real_agents.raw import EVERY_KIND

BYTES_A_TOKEN = 4
# Codex chooses its prompt and tools by the model's name. Of the names that were tried, this has the shortest.
CODEX_MODEL = "gpt-5.5"


def hire(board, name, model, home):
    """Make the profile, and return the variables that its gateway needs."""
    if name == "coder":
        board.profiles_create(name, model="scripted", base_url=model.url)
        return {}
    board.profiles_create(name, acp=agents.AGENTS[name].launch, acp_allow=EVERY_KIND)
    return agents.settle(name, home, model, CODEX_MODEL)


def sizes(name):
    """The bytes of each request, up to the one that is answered with the verdict. Asides are left out."""
    hands = ten_steps.HANDS[name]

    def script(seen):
        return steps(*(step for step, _ in ten_steps.ten_steps(hands, ten_steps.workspace_in(seen))))

    with tempfile.TemporaryDirectory() as temporary, AgentModel(script) as model, rig() as made:
        folder = Path(temporary)
        variables = hire(made.board, name, model, folder / "user")
        workspace = f"worktree:{ten_steps.repository(folder / 'shop')}"
        card = made.board.create(
            ten_steps.TITLE, body=ten_steps.BODY, assignee=name, workspace=workspace, max_retries=1
        )
        gateway(made.kanban, env=variables)
        made.board.wait(card.id, timeout=300)
        assert made.board.show(card.id).task.result == ten_steps.SUMMARY, "".join(made.board.log(card.id))
    *expected, _ = (text for _, text in ten_steps.ten_steps(hands, ""))
    counted = [seen for seen in model.seen if len(seen.results) <= len(expected)]
    for text, result in zip(expected, counted[-1].results, strict=True):
        assert text in result, f"{name} was to be shown {text!r}, and was shown: {result}"
    return [seen.request.size for seen in counted]


def measure():
    totals = {}
    for name in ["coder", *(agents.AGENTS if os.environ.get("REAL_AGENTS") else ())]:
        sent = sizes(name)
        totals[name] = sum(sent)
        version = f" {agents.AGENTS[name].version}" if name in agents.AGENTS else ""
        yield Figure(f"{name}{version}: input of {len(sent)} requests", sum(sent) / 1000, "KB")
        yield Figure("  estimated tokens", sum(sent) / BYTES_A_TOKEN / 1000, "k")
        yield Figure("  first request", sent[0] / 1000, "KB")
    ours = totals.pop("coder")
    if totals:
        leanest = min(totals, key=totals.get)
        yield Figure(f"the coder's input, as a share of {leanest}'s", 100 * ours / totals[leanest], "%", under=50)
