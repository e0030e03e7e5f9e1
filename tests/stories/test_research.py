"""examples/research, through the scripted model and a local site."""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

from tests.support import needs
from tests.support.cli import KANBAN
from tests.support.model import call, together
from tests.support.site import Site, offer_products

SCRIPT = Path(__file__).parents[2] / "examples/research/compare.sh"
PRICES = {"Alder": 11, "Birch": 23, "Cedar": 35, "Damson": 47, "Elm": 59}


def plan(request):
    if request.turns == 0:
        products = re.findall(r"^- (\w+)$", request.context, re.MULTILINE)
        return together(*(call("kanban_create", title=f"Research {name}", assignee="researcher") for name in products))
    parents = [json.loads(result)["id"] for result in request.results]
    return call("kanban_create", title="Report", assignee="writer", parents=parents) + call("kanban_complete")


def research(request, all_five):
    if request.turns == 0:
        all_five.wait(60)  # passes only if the five run at once
        return call("web_search", query=request.title.split()[1])
    if request.turns == 1:
        return call("web_fetch", url=re.search(r"http://\S+", request.results[0])[0])
    return call("kanban_complete", summary=re.search(r"\w+ costs \d+ euros", request.results[0])[0])


def report(request):
    rows = "".join(f"| {name} | {price} |\n" for name, price in re.findall(r"(\w+) costs (\d+ euros)", request.context))
    write = call(
        "write_report", path="report.pdf", title="Five compared", markdown=f"| Product | Price |\n|-|-|\n{rows}"
    )
    return write + call("kanban_complete", summary="Choose Alder.", artifacts=["report.pdf"])


def test_five_products_become_five_parallel_cards_and_one_branded_pdf(board, model):
    pdftotext, all_five = needs.program("pdftotext", "poppler-utils"), threading.Barrier(5)
    roles = {"Compare": plan, "Research": lambda request: research(request, all_five), "Report": report}
    model.script = lambda request: roles[request.title.split()[0]](request)
    with Site() as site:
        offer_products(site, board, PRICES)
        path = f"{Path(KANBAN).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            [SCRIPT, *PRICES],
            env={**os.environ, "PATH": path, "BRAND": "Timber Review"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=100,
            check=False,
        )

    assert done.returncode == 0, done.stderr
    assert "Choose Alder." in done.stdout
    assert [card.status for card in board.list()] == ["done"] * 7
    (pdf,) = re.findall(r"^File: (.*)$", done.stdout, re.MULTILINE)
    text = " ".join(subprocess.check_output([pdftotext, "-layout", pdf, "-"], text=True).split())
    assert "timber review" in text.lower()
    assert all(f"{name} {price} euros" in text for name, price in PRICES.items()), text
