"""Take the pictures in docs/images: `python -m tools.pictures`. It needs Chromium.

Real workers do a goal in a scratch home. The model is scripted, so its words and tokens are samples.
"""

import json
import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from crewboard import Board
from tests.support import browser
from tests.support.cli import Kanban
from tests.support.dashboard import Dashboard
from tests.support.model import ScriptedModel, call

IMAGES = Path(__file__).parents[1] / "docs" / "images"
GOAL = "Compare three suppliers of oat milk for our cafés, and tell me which to choose"
PRICES = "Collect the three price lists"
REVIEWS = "Read what other cafés say of them"
WRITING = "Write a one-page report"
ADVICE = "**Choose Northfield.** Oat & Co is 7p a litre cheaper, but its smallest order is more than you can store."
REPORT = f"""{ADVICE}

```chart
type: bar
title: Cost of a year's 9,000 litres
unit: £
| Supplier | Cost |
|---|---|
| Northfield | 10,080 |
| Oat & Co | 9,450 |
| Millbrook | 11,790 |
```

| Supplier | Price a litre | Smallest order | Delivery |
|---|--:|--:|--:|
| **Northfield** | £1.12 | 120 l | 2 days |
| Oat & Co | £1.05 | 600 l | 7 days |
| Millbrook | £1.31 | 24 l | Next day |
"""


def script(request):
    if request.title == GOAL:
        return orchestrate(request).using(14_000, 600)
    if request.title == WRITING:
        report = call("write_report", path="oat-milk.pdf", title="Which oat milk to buy", markdown=REPORT)
        return (report + call("kanban_complete", summary=ADVICE, artifacts=["oat-milk.pdf"])).using(26_000, 2_400)
    return call("kanban_complete", summary="Found all three.").using(38_000 if request.title == PRICES else 52_000, 900)


def orchestrate(request):
    if "oat-milk.pdf" in request.text:
        return call("kanban_complete", summary=ADVICE)
    if request.turns == 0:
        prices = call("kanban_create", title=PRICES, assignee="researcher")
        return prices + call("kanban_create", title=REVIEWS, assignee="researcher")
    parents = [json.loads(result)["id"] for result in request.results]
    writing = call("kanban_create", title=WRITING, assignee="writer", parents=parents)
    return writing + call("kanban_complete", summary="First the prices and the reviews, side by side. Then the report.")


def set_up(board, model):
    board.config_set("base_url", model.url)
    board.config_set("model", "scripted")
    for name in ("orchestrator", "researcher", "writer", "coder"):
        board.profiles_create(name, input_usd=3, output_usd=15)


def add_cards(board):
    """Put cards in every column. Those under way are claimed by hand, so no dispatcher may be running."""

    def started(title, assignee, **options):
        return board.claim(board.create(title, assignee=assignee, **options).id).id

    for title in ("Offer a yearly plan?", "Dark mode for invoices", "调研：小程序是否值得做"):
        board.create(title, triage=True)
    pricing = started("Compare five competitors' pricing", "researcher", tenant="acme")
    export = started("Export reports as CSV", "coder")
    started("把发布说明翻译成中文", "writer", tenant="lotus")
    board.create("Pricing report for the board meeting", assignee="writer", parents=[pricing], priority=2)
    board.create("Write the changelog for 2.4", assignee="writer", parents=[export])
    board.create("Refresh the help centre's screenshots")
    board.create("Retry failed webhooks with back-off")
    billing = started("Migrate billing to the new tax API", "coder", tenant="globex")
    with Board(run_id=board.show(billing).task.current_run_id) as worker:
        worker.block(billing, "The sandbox rejects EU VAT numbers. Mock those cases?", choices=["Mock them", "Wait"])
    limits = started("Rate-limit the public API", "coder", reviewer="human")
    board.complete(limits, summary="A token bucket for each key, and 14 new tests.")
    guide = started("Rewrite the quick start", "writer", reviewer="human")
    board.complete(guide, summary="Cut from nine steps to four.")


def take(page, address, name, height):
    page.set_viewport_size({"width": 1360, "height": height})
    page.goto(address, wait_until="networkidle")
    page.screenshot(path=IMAGES / name)


def main():
    with TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("KANBAN_")]:
            del os.environ[name]
        os.environ.update(KANBAN_HOME=folder, USER="ada")
        with Board() as board, ScriptedModel(script) as model, closing(Kanban()) as kanban, sync_playwright() as driver:
            set_up(board, model)
            dashboard = Dashboard(kanban)
            goal = board.goal(GOAL)
            board.wait([goal.id], timeout="5m")
            chromium = driver.chromium.launch(**browser.launch_options())
            page = chromium.new_page(color_scheme="dark", device_scale_factor=1.5, reduced_motion="reduce")
            page.goto(dashboard.link)
            take(page, f"{dashboard.url}/goals/{goal.id}", "goal.png", 850)
            dashboard.stop()
            add_cards(board)
            dashboard.start()
            take(page, dashboard.url, "board.png", 680)


if __name__ == "__main__":
    main()
