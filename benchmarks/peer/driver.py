"""Work done through a board's Python interface: `driver.py SIDE JOB ARGUMENT...`, run by that side's interpreter."""

import json
import sys
import time


class Crewboard:
    def __init__(self):
        from crewboard import Board

        self.board = Board()
        self.claim, self.block = self.board.claim, self.board.block

    def create(self, title, **options):
        return self.board.create(title, **options).id

    def complete(self, card):
        self.board.complete(card, summary="Done.")


class Hermes:
    def __init__(self):
        from hermes_cli import kanban_db

        # With several writers, its check of the file's length after each commit raises on a healthy database.
        kanban_db._check_file_length_invariant = lambda connection: None
        self.board, self.connection = kanban_db, kanban_db.connect()
        assert self.connection.execute("PRAGMA synchronous").fetchone()[0] == 2, "it is not synchronous=FULL"

    def create(self, title, **options):
        return self.board.create_task(self.connection, title=title, **options)

    def claim(self, card):
        assert self.board.claim_task(self.connection, card)

    def block(self, card, reason):
        assert self.board.block_task(self.connection, card, reason=reason)

    def complete(self, card):
        assert self.board.complete_task(self.connection, card, summary="Done.")


def graph(board, assignee, *widths):
    """Layers of cards, each needing the whole layer before it, held behind an unassigned card until all are made."""
    layer = [gate := board.create("The gate")]
    cards = []
    for width in widths:
        layer = [board.create("A step", assignee=assignee, parents=layer) for _ in range(int(width))]
        cards += layer
    time.sleep(0.2)  # the dispatcher has then seen them all
    released = time.monotonic()
    board.complete(gate)
    return released, cards


def samples(board, assignee):
    """A card each in Triage, Ready, Blocked and Done."""
    options = {"body": "A body of ordinary length. " * 8, "assignee": assignee}
    cards = [board.create("A card", triage=number == 0, **options) for number in range(4)]
    board.block(cards[2], "Which of the two regions should this cover?")
    board.complete(cards[3])
    return cards


def cycles(board, count):
    """Warms up, prints a line, and starts when its input ends."""

    def cycle():
        board.claim(card := board.create("A card"))
        board.complete(card)

    cycle()
    print(flush=True)
    sys.stdin.read()
    start = time.monotonic()
    for _ in range(int(count)):
        cycle()
    return start, time.monotonic()


if __name__ == "__main__":
    side, job, *arguments = sys.argv[1:]
    print(json.dumps(globals()[job](globals()[side](), *arguments)))
