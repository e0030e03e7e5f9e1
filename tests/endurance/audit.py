"""Holds what the board says against the journal that the workers kept. It uses none of the board's code."""

from collections import defaultdict
from typing import NamedTuple


class Line(NamedTuple):
    place: int
    word: str
    run: str


class Account(NamedTuple):
    """What the board says of a card."""

    status: str
    result: str | None
    completions: int


def lives(journal):
    """Each card's lines, in the order in which they were written."""
    found = defaultdict(list)
    for place, text in enumerate(journal.read_text().split("\n")[:-1]):
        word, card, run = text.split()
        found[card].append(Line(place, word, run))
    return found


def faults(journal, parents, accounts):
    """The cards that broke each promise. `parents` has every card whose creation was acknowledged."""
    life = lives(journal)
    return {
        "lost": [card for card in parents if _lost(life[card], accounts.get(card))],
        "overlapping": [card for card in parents if _overlapping(life[card])],
        "completed twice": [card for card in accounts if _twice(life[card], accounts[card])],
        "started early": [card for card in parents if any(_early(life[card], life[one]) for one in parents[card])],
        "stuck": [card for card in accounts if accounts[card].status != "done"],
    }


def _work(life):
    return [line for line in life if line.word in ("start", "end")]


def _lost(life, account):
    """It is gone, or done with anything but the result of the last work that reached its end."""
    ends = [f"work of run {line.run}" for line in life if line.word == "end"]
    return not account or (account.status == "done" and account.result not in ends[-1:])


def _overlapping(life):
    runs = [int(line.run) for line in _work(life)]
    return runs != sorted(runs) or any(line.word == "overlap" for line in life)


def _twice(life, account):
    """Completion was recorded twice, or acknowledged to a run that another followed."""
    last = max((int(line.run) for line in _work(life)), default=0)
    return account.completions > 1 or any(line.word == "acknowledged" and int(line.run) < last for line in life)


def _early(life, parent):
    mine, theirs = _work(life), _work(parent)
    return bool(mine) and (not theirs or mine[0].place < theirs[-1].place)
