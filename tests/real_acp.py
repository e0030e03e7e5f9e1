"""The real `hermes acp` works a card against the scripted model. `make real-acp` runs this with only loopback."""

import os
import shlex
import socket
import sys
import tempfile
from pathlib import Path

from crewboard import Board
from tests.support.cli import Kanban
from tests.support.model import ScriptedModel, call, say

CONFIG = """
model: {provider: custom, default: scripted, base_url: "%s", api_key: none, context_length: 200000}
model_catalog: {enabled: false}
security: {tirith_enabled: false, allow_lazy_installs: false}
"""


def script(request):
    complete = next((tool for tool in request.tools if tool.endswith("kanban_complete")), None)
    if not complete or request.turns > 1:
        return say("Finished.")
    if request.turns == 0:
        return call("write_file", path="greeting.txt", content="hello").using(1000, 10)
    return call(complete, summary="Wrote the greeting.", artifacts=["greeting.txt"]).using(1000, 10)


def main(hermes, folder):
    os.environ["KANBAN_HOME"], os.environ["HERMES_HOME"] = str(folder / "home"), str(folder)
    with ScriptedModel(script) as model, Board() as board:
        (folder / "config.yaml").write_text(CONFIG % model.url)
        board.profiles_create("hermes", acp=f"{shlex.quote(str(hermes))} acp", env="HERMES_HOME")
        card = board.create("Write a greeting", assignee="hermes", max_retries=1)
        try:
            Kanban()("dispatch")
            question = board.fresh([card])[0].block_reason
            assert "permission" in question and "greeting.txt" in question, question
            board.respond(card.id, "allow")
            Kanban()("dispatch")
            [card] = board.fresh([card])
            assert (card.status, card.result) == ("done", "Wrote the greeting."), card
            assert (Path(card.workspace_path) / "greeting.txt").read_text() == "hello"
        except AssertionError:
            print("".join(board.log(card.id)))
            raise
        for run in board.runs(card.id):
            tokens = run.input_tokens + run.output_tokens
            print(f"{run.model}: {run.outcome} in {run.ended_at - run.started_at:.1f} s, {tokens} tokens")


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Hermes contacts outside hosts, so this runs only where there is nothing but loopback: make real-acp")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).absolute(), Path(temporary))
