"""The disk that agents' transcripts and logs take.

`python -m benchmarks.suites.disk [CARDS] [--kanban PROGRAM]` runs more cards, or measures another release.
"""

import argparse
import ast
import json
import os
import subprocess
import sysconfig
import tempfile
import warnings
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pydantic

from benchmarks.rig import Figure
from tests.support.cli import KANBAN
from tests.support.model import ScriptedModel, call

CARDS = 20
FULL_CARDS = 1000
STEPS = 30
RESULT_BYTES = 12_000
MEGABYTES_BEFORE = 555
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def code():
    """Yield the source files of Python's standard library, and then those of the installed packages."""
    for root in (Path(sysconfig.get_path("stdlib")), Path(pydantic.__file__).parents[1]):
        for path in sorted(root.rglob("*.py"), key=lambda path: path.name[::-1]):  # a fixed order that mixes packages
            if not {"site-packages", "test", "tests", "encodings"} & set(path.relative_to(root).parts):
                yield path.read_text(encoding="utf-8", errors="replace")


def prose():
    """Yield their documentation strings, each once."""
    seen = set()
    for source in code():
        nodes = ()
        with warnings.catch_warnings(action="ignore"), suppress(SyntaxError):  # some are for a later Python
            nodes = ast.walk(ast.parse(source))
        for text in (ast.get_docstring(node) for node in nodes if isinstance(node, _DOCUMENTED)):
            if text and text not in seen:
                seen.add(text)
                yield f"{text}\n\n"


def parts(texts):
    """Yield the texts in pieces of a result's size. When they run out they start again, on a much later card."""
    held = b""
    while True:
        for text in texts():
            held += text.encode(errors="replace")
            while len(held) >= RESULT_BYTES:
                yield held[:RESULT_BYTES].decode(errors="ignore")
                held = held[RESULT_BYTES:]


def reader(request):
    if request.turns < STEPS:
        return call("read_file", path=f"part-{request.turns}.txt")
    return call("kanban_complete", summary="read")


def stored_bytes(board):
    """Return the disk that a board's database and logs take. The files that were read are not the board's."""
    return sum(path.stat().st_blocks * 512 for path in [*board.glob("kanban.db*"), *board.glob("logs/*")])


def bytes_a_card(program, texts, cards):
    """Return what each card adds to a board that has already run one."""
    with tempfile.TemporaryDirectory(prefix="crewboard-bench-") as home, ScriptedModel() as model:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("KANBAN_")}
        variables["KANBAN_HOME"] = home

        def kanban(*arguments):
            return subprocess.check_output([program, *arguments], env=variables, text=True, stderr=subprocess.DEVNULL)

        model.script = reader
        options = ["--model", "scripted", "--base-url", model.url, "--toolsets", "files", "--context-tokens", "200000"]
        kanban("profiles", "create", "worker", *options)
        board = Path(home, "boards", "default")
        material = parts(texts)
        sizes = []
        for _ in range(1 + cards):
            card = json.loads(kanban("create", "Read", "--assignee", "worker", "--budget", "10M", "--json"))["id"]
            folder = board / "workspaces" / card
            folder.mkdir(parents=True)
            for number, text in enumerate(islice(material, STEPS)):
                (folder / f"part-{number}.txt").write_text(text, encoding="utf-8")
            kanban("dispatch")
            assert len(model.requests) == STEPS + 1
            assert all(len(request.results[-1]) > RESULT_BYTES / 2 for request in model.requests[1:])
            assert kanban("log", card).count("[call read_file]") == STEPS
            model.requests.clear()
            sizes.append(stored_bytes(board))
        return (sizes[-1] - sizes[0]) / cards


def measure(cards=CARDS, program=KANBAN):
    scaled = "" if cards == FULL_CARDS else f", scaled from {cards}"
    for texts in (code, prose):
        name = f"{FULL_CARDS:,} cards of {STEPS} reads of {texts.__name__}{scaled}"
        yield Figure(name, bytes_a_card(program, texts, cards) * FULL_CARDS / 1e6, "MB", under=MEGABYTES_BEFORE / 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cards", type=int, nargs="?", default=CARDS)
    parser.add_argument("--kanban", default=KANBAN)
    asked = parser.parse_args()
    for figure in measure(asked.cards, asked.kanban):
        print(figure, flush=True)
