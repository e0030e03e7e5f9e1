"""What an agent's run costs in time, tokens and dollars. `python -m benchmarks.suites.cost` leaves out the time."""

import time

from benchmarks.rig import Figure, gateway, rig
from tests.support.cli import until
from tests.support.model import call, say, together
from tests.support.prompt_cache import PromptCache
from tests.support.site import Reply, Site

FETCHES = 5
FETCH_SECONDS = 2
READS = 60
READ_BYTES = 11_000
INPUT_USD = 3
CACHED_USD = 0.3
OUTPUT_USD = 15
TOKENS_BEFORE = 3_960_000  # when no result was ever set aside


def slow_page(request):
    time.sleep(FETCH_SECONDS)
    return Reply("A slow page.", "text/plain")


def fetch_seconds():
    """The time from the model's request that is answered with the fetches to its next. One fetch has gone before."""
    with rig() as made, Site() as site:
        site.routes = {f"/{number}": slow_page for number in range(FETCHES)}
        fetches = together(*(call("web_fetch", url=site.url + path) for path in site.routes))
        replies = [call("web_fetch", url=f"{site.url}/0"), fetches, call("kanban_complete", summary="read")]
        made.model.script = lambda request: replies[request.turns]
        made.board.profiles_edit("worker", toolsets="web", allow_hosts=site.host)
        gateway(made.kanban)
        made.board.wait(made.board.create("Fetch", assignee="worker").id, timeout=60)
        _, asked, answered = made.model.requests
        assert all("A slow page." in result for result in answered.results)
        return answered.monotonic - asked.monotonic


def reader(interrupted):
    """A script that reads each file in a request of its own. If interrupted, it saves a note and asks halfway."""
    replies = [call("read_file", path=f"part-{number}.txt") for number in range(READS)]
    if interrupted:
        replies.insert(READS // 2, call("memory_add", text="The parts are long.") + call("kanban_block", reason="On?"))
    replies.append(call("kanban_complete", summary="read"))
    left = iter(replies)
    return lambda request: next(left) if "about to be shortened" not in str(request.messages[-1]) else say("Notes.")


def long_run(interrupted=False, body=""):
    """Return what the board counted for the reads."""
    with rig() as made:
        made.model.script = cache = PromptCache(reader(interrupted))
        toolsets = "files,memory" if interrupted else "files"
        prices = {"input_usd": INPUT_USD, "cached_usd": CACHED_USD, "output_usd": OUTPUT_USD}
        made.board.profiles_edit("worker", toolsets=toolsets, context_tokens=200_000, **prices)
        card = made.board.create("Read the parts", body=body, assignee="worker", budget="10M")
        folder = made.board.home.workspaces("default") / card.id
        folder.mkdir(parents=True)
        for number in range(READS):
            line = f"Part {number} goes on in plain English, at the length of an ordinary line of text.\n"
            (folder / f"part-{number}.txt").write_text((line * READ_BYTES)[:READ_BYTES])
        gateway(made.kanban)
        if interrupted:
            until(lambda: made.board.show(card.id).task.status == "blocked")
            made.board.profiles_create("newcomer", model="ollama:small", description="Joined meanwhile.")
            made.board.answer(card.id, "Yes")
        made.board.wait(card.id, timeout=300)
        details = made.board.show(card.id)
        assert details.task.result == "read", details.task
        assert (details.spend.input_tokens, details.spend.cached_tokens) == (cache.sent, cache.cached)
        return details.spend


def figures(name, spend, most_tokens=None, least_share=None):
    yield Figure(f"{name}: tokens in", spend.input_tokens / 1000, "k", under=most_tokens and most_tokens / 1000)
    yield Figure("  share that can be cached", 100 * spend.cached_tokens / spend.input_tokens, "%", over=least_share)
    yield Figure("  cost with a cache", spend.cost_usd * 100, "cents")
    saved = spend.cached_tokens * (INPUT_USD - CACHED_USD) / 1e6
    yield Figure("  cost without one", (spend.cost_usd + saved) * 100, "cents")


def counts():
    every_name = " ".join(f"part-{number}.txt" for number in range(READS))
    yield from figures(f"{READS} reads of 11 KB", long_run(), TOKENS_BEFORE * 2 / 3, 90)
    yield from figures("the same, resumed halfway", long_run(interrupted=True), least_share=90)
    yield from figures("the same, of files that the card names", long_run(body=every_name), least_share=90)


def measure():
    yield Figure(f"{FETCHES} fetches of {FETCH_SECONDS} s in one reply", fetch_seconds(), "s", under=2.5)
    yield from counts()


if __name__ == "__main__":
    for figure in counts():
        print(figure)
