"""The board's page and its search on large boards, and how soon a change is on screen in Chromium."""

import statistics
import time
from contextlib import closing

from playwright.sync_api import sync_playwright

from benchmarks.rig import Figure, median_ms, rig
from crewboard import Status, Task
from crewboard.board import comments, tasks, transitions
from crewboard.domain.states import BlockKind
from crewboard.services import search
from tests.support.browser import launch_options
from tests.support.dashboard import Dashboard

CHANGES, BURST = 15, 1000
# Resolves to the time of the first frame that has the element.
SHOWN = """id => { window.shown = new Promise(resolve => {
    const look = () => document.querySelector(id) ? resolve(Date.now()) : requestAnimationFrame(look);
    look();
}) }"""
FRAMES = """() => {
    window.longest = 0;
    const tick = last => requestAnimationFrame(now => { longest = Math.max(longest, now - (last ?? now)); tick(now) });
    tick();
}"""


def measure():
    for size in (10_000, 100_000):
        with rig() as made:
            spread(made.board, size)
            yield from indexing(made.board, size)
            dashboard = Dashboard(made.kanban)
            with closing(dashboard.http):
                yield from pages(dashboard.http, size)
                yield from searches(dashboard.http, size)
            yield from on_screen(made.board, dashboard.link, size)


def spread(board, count):
    """Equal shares in Triage, Todo, Ready, Blocked and Done, of seven tenants, on a paused board."""
    board.pause()
    with board.write() as tx:
        made = []
        for number in range(count):
            share = number % 5
            task = Task(tasks.new_id(tx), f"Card number {number}", "A body of ordinary length. " * 8, "worker")
            task.tenant, task.status = f"tenant-{number % 7}", Status.TODO if share else Status.TRIAGE
            transitions.add(tx, task, made if share == 1 else [])
            if share == 3:
                transitions.block(tx, task, BlockKind.QUESTION, "Which of the two regions should this cover?")
            elif share == 4:
                transitions.complete(tx, task, f"Done. See revenue-{number}.", None)
            if number % 10 == 0:
                comments.add(
                    tx, task.id, "someone", "请看第三季度的收入" if number % 1000 == 0 else "好的，请继续", None
                )
            made = [task]


def pages(http, size):
    def load(path):
        return median_ms(lambda: http.get(path).raise_for_status())

    yield Figure(f"The board's page, on {size:,} cards", load("/"), "ms", under=50)
    yield Figure("  its size", len(http.get("/").content) / 1000, "KB", under=200)
    yield Figure("  filtered by tenant and assignee", load("/?tenant=tenant-3&assignee=worker"), "ms", under=50)
    yield Figure("  the inbox", load("/inbox"), "ms")
    yield Figure("  the inbox's count", load("/inbox/count"), "ms", under=50)


def indexing(board, size):
    start = time.perf_counter()
    search.catch_up(board)
    yield Figure(f"Making the search's index from nothing, on {size:,} cards", time.perf_counter() - start, "s")


def searches(http, size):
    queries = {
        "one card": f"number {size - 1}",
        "a word of every card": "ordinary",
        "a word of a result": f"revenue-{size // 2 - 1}",
        "two Chinese characters of a comment": "季度",
        "a word of no card": "walrus",
    }
    for name, words in queries.items():
        for label, path in ((f"Searching the board for {name}", "/"), ("  in the palette", "/palette")):
            took = median_ms(lambda path=path, words=words: http.get(path, params={"q": words}).raise_for_status())
            yield Figure(label, took, "ms", under=50)


def on_screen(board, link, size):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(**launch_options()).new_page(viewport={"width": 1440, "height": 900})
        page.goto(link)
        page.wait_for_selector("#health[data-state=good]")
        delays = []
        for priority in range(1, CHANGES + 1):
            page.wait_for_timeout(300)  # each is a lone change, not part of a burst
            page.evaluate(SHOWN, f'[title="Priority {priority}"]')
            start = time.time()
            board.create("a change", priority=priority)
            delays.append(page.evaluate("shown") - start * 1000)
        yield Figure(f"A change on screen, on {size:,} cards", statistics.median(delays), "ms", under=100)

        page.evaluate(FRAMES)
        for priority in range(100, 100 + BURST):
            board.create("one of a burst", priority=priority)
        page.wait_for_selector(f'[title="Priority {priority}"]')
        yield Figure(f"  the longest frame in a burst of {BURST:,} events", page.evaluate("longest"), "ms", under=200)
