"""Cards in random graphs, worked while processes are killed and stopped and the model misbehaves. Linux only."""

import argparse
import random
import shlex
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.rig import rig
from crewboard.processes.process_trees import adopt_orphans
from tests.endurance import audit, landing
from tests.endurance.havoc import LANDER_FAULTS, MODEL_FAULTS, OUTSIDE_PUSH, PROCESS_FAULTS, RESTARTS, Havoc
from tests.support.cli import until
from tests.support.git import repository
from tests.support.workers import alive

# The limits on retries are out of the way, so every card must end as done.
SETTINGS = {
    "LEASE_SECONDS": 2,
    "GRACE_SECONDS": 0.2,
    "BACKOFF_SECONDS": 0,
    "MAX_FAILURES": 100,
    "MAX_RUNS": 100,
    "REVIEW_ROUNDS": 100,
    "LANDING_ROUNDS": 100,
}
ROLES = {"agent": 6, "exits": 7, "litters": 6, "reports": 1}
CARDS_PER_FAULT = 6
CARDS_PER_LANDING_FAULTS = 50  # one of each kind
PLACES = ["project", "worktree", "scratch"]  # graphs take them in turn
CARDS_PER_UNAPPROVED = 30
CHECKED = 0.2
REVIEWED = 0.15
CUT_OFF = "'crashed', 'stalled', 'timed_out', 'reclaimed'"


def staff(made, folder):
    """Make the profiles. Returns the command that runs worker.py, less its manner."""
    work = shlex.join(["exec", sys.executable, "-IS", str(Path(__file__).with_name("worker.py")), str(folder)])
    for manner in ROLES.keys() - {"agent"}:
        made.board.profiles_create(manner, command=f"{work} {manner}", env=["PYTHONPATH"], terminal_unconfined=True)
    model = {"model": "scripted", "base_url": made.model.url}
    made.board.profiles_create("agent", **model, toolsets=["terminal"], terminal_unconfined=True)
    made.board.profiles_create("reviewer", **model)
    return work


def plant(board, cards, chance, repo, check):
    """Graphs of up to 40 cards, in which each has up to three parents. Returns every card by its id."""
    planted = {}
    graphs = 0
    while len(planted) < cards:
        graph = []
        place = PLACES[graphs % len(PLACES)]
        where = {
            "project": {"project": landing.NAME},
            "worktree": {"workspace": f"worktree:{repo}"},
            "scratch": {"workspace": "scratch"},
        }[place]
        graphs += 1
        size = min(chance.randint(1, min(40, cards // 3 + 1)), cards - len(planted))
        # The journal takes a `complete` that "reports" has had acknowledged to be final, so nothing may send it back.
        roles = {role: weight for role, weight in ROLES.items() if (role, place) != ("reports", "project")}
        for role in chance.choices([*roles], [*roles.values()], k=size):
            above = chance.sample(graph, min(chance.choice([0, 0, 1, 1, 2, 3]), len(graph)))
            judged = role != "reports"
            checked = judged and place != "project" and chance.random() < CHECKED
            reviewed = judged and chance.random() < REVIEWED
            task = board.create(
                "a card",
                assignee=role,
                parents=above,
                verify=check if checked else None,
                reviewer="reviewer" if reviewed else None,
                **where,
            )
            graph.append(task.id)
            planted[task.id] = audit.Card(above, place == "worktree", checked, reviewed, place == "project")
    return planted


def plant_unapproved(board, cards):
    """Cards of the project that wait for a person who never comes. Their work must stay off the base."""
    options = {"assignee": "exits", "project": landing.NAME, "reviewer": "human"}
    return [board.create("never approved", **options).id for _ in range(cards // CARDS_PER_UNAPPROVED + 1)]


def plan(cards, chance):
    """Each fault with the number of done cards at which it is due. Every kind comes at least once."""
    kinds = [*PROCESS_FAULTS, *RESTARTS, *MODEL_FAULTS]
    often = [*kinds, *PROCESS_FAULTS[:4] * 4, *RESTARTS, "kill worker", "kill worker"]
    faults = kinds + chance.choices(often, k=max(cards // CARDS_PER_FAULT - len(kinds), 0))
    of_landing = [*LANDER_FAULTS, OUTSIDE_PUSH] * (cards // CARDS_PER_LANDING_FAULTS + 1)
    faults += of_landing
    chance.shuffle(faults)
    return [(cards * 0.8 * number / len(faults), fault) for number, fault in enumerate(faults)]


def drive(board, havoc, cards, faults, timeout):
    """Return when every card is done, or none has been for `timeout` seconds."""
    done, moved_at = 0, time.monotonic()
    while done < cards and time.monotonic() - moved_at < timeout:
        assert havoc.gateway.poll() is None, "the gateway exited by itself"
        while faults and faults[0][0] < done and havoc.strike(faults[0][1]):
            faults.pop(0)
        time.sleep(0.05)
        havoc.complete_late()
        havoc.restart_mid_finish()
        havoc.strike_lander()
        with board.read() as tx:
            now = tx.value("SELECT COUNT(*) FROM tasks WHERE status = 'done' AND review_of IS NULL")
        if now // 20 > done // 20:
            havoc.bury()
            print(f"{now:,} cards done", file=sys.stderr)
        done, moved_at = now, time.monotonic() if now > done else moved_at


def survivors():
    return [process for process in psutil.Process().children(recursive=True) if alive(process.pid)]


def leftovers(havoc):
    """Stop the gateway. Then describe, and kill, whatever still lives."""
    havoc.gateway.terminate()
    with suppress(AssertionError):
        until(lambda: not survivors(), timeout=15)
    found = []
    for process in survivors():
        with suppress(psutil.NoSuchProcess):
            found.append(f"{process.status()}: {shlex.join(process.cmdline())}")
            process.kill()
    return found


def read_board(board):
    with board.read() as tx:
        completions = Counter(card for (card,) in tx.rows("SELECT task_id FROM events WHERE kind = 'completed'"))
        cards = tx.rows("SELECT id, status, result FROM tasks")
        outcomes = Counter(outcome or "running" for (outcome,) in tx.rows("SELECT outcome FROM runs"))
    return {card: audit.Account(status, result, completions[card]) for card, status, result in cards}, outcomes


def miscounted(made, havoc):
    """The cards whose spend differs from the model's bill, and "totals" if `stats` differs from the cards' sum."""
    sql = f"""SELECT task_id, SUM(requests), SUM(input_tokens + output_tokens), SUM(outcome IN ({CUT_OFF}))
              FROM runs GROUP BY task_id"""
    with made.board.read() as tx:
        counted = {card: audit.Count(*sums) for card, *sums in tx.rows(sql)}
    charges = defaultdict(list)
    for request in made.model.requests:
        if request.billed is not None:
            charges[request.task_id].append(request.billed)
    billed = {card: audit.Count(len(each), sum(each), havoc.unreported[card]) for card, each in charges.items()}
    found = audit.miscounted(counted, billed, largest=max(map(max, charges.values()), default=0))
    total = made.board.stats().spend
    if total.tokens != sum(count.tokens for count in counted.values()):
        found.append("totals")
    return found


def describe(seed, planted, outcomes, made, havoc):
    cards = planted.values()
    links = sum(len(card.parents) for card in cards)
    print(f"Seed {seed}: {len(cards):,} cards, {links:,} links, {outcomes.total():,} runs")
    kinds = {kind: sum(getattr(card, kind) for card in cards) for kind in ("worktree", "landed", "checked", "reviewed")}
    for name, counts in {"Cards": kinds, "Runs": outcomes, "Faults": havoc.done}.items():
        print(f"{name}:", ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())))
    with made.board.read() as tx:
        sent_back = tx.value("SELECT COUNT(*) FROM events WHERE kind = 'sent_back'")
    print(f"Sent back by the merge queue: {sent_back:,}")
    requests, tokens = made.model.bill
    print(f"Counted: {made.board.stats().spend}. Billed: {requests:,} requests, {tokens:,} tokens")


def chaos(cards, seed, run_seconds):
    adopt_orphans()  # so that whatever loses its parent is still found below this process
    settings = {**SETTINGS, "RUN_SECONDS": run_seconds}
    variables = {f"KANBAN_{name}": str(value) for name, value in settings.items()}
    with rig(**variables) as made, TemporaryDirectory(prefix="crewboard-chaos-") as outside:
        journal = Path(outside, "journal")
        journal.touch()
        repo = repository(Path(outside))
        chance = random.Random(seed)
        work = staff(made, outside)
        project = landing.Project(made.board, Path(outside))
        unapproved = plant_unapproved(made.board, cards)
        planted = plant(made.board, cards, chance, repo, check=f"{work} checks")
        faults = plan(cards, chance)
        havoc = Havoc(made, journal, f"{work} litters", chance, project)
        made.model.script = havoc.answer
        try:
            drive(made.board, havoc, cards, faults, timeout=60 + run_seconds)
        finally:
            left = leftovers(havoc)
            havoc.over.set()
        accounts, outcomes = read_board(made.board)
        of_project = {card: accounts.pop(card) for card in unapproved}
        of_project |= {card: accounts[card] for card in accounts if card in planted and planted[card].landed}
        harmed = audit.faults(journal, planted, accounts)
        harmed["done and not on its branch"] = audit.not_on_branch(repo, planted, accounts)
        harmed["miscounted"] = miscounted(made, havoc)
        trusted = {*project.checked(), *project.outside}
        broken = harmed | audit.landing_faults(project.remote, project.start, of_project, trusted)
        broken |= {"processes left": left}
        describe(seed, planted, outcomes, made, havoc)
        for name, found in broken.items():
            print(len(found), name, *found[:5])
        for card in [found[0] for found in harmed.values() if found]:
            print(audit.lives(journal)[card], made.kanban.run("show", card).stdout[:3000], sep="\n", file=sys.stderr)
        return any(broken.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1, help="fixes the graphs and the order of faults, not the timing")
    parser.add_argument("--run-seconds", type=float, default=15, help="the time limit that ends a hang")
    sys.exit(chaos(**vars(parser.parse_args())))
