"""Holds the board against the workers' journal, git and the model's bill. It uses none of the board's code."""

import subprocess
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple


class Line(NamedTuple):
    place: int
    word: str
    run: str


class Card(NamedTuple):
    """A card as it was put up."""

    parents: list
    worktree: bool = False
    checked: bool = False
    reviewed: bool = False
    landed: bool = False  # it belongs to the project, and so has no branch once it is done


class Count(NamedTuple):
    """A card's model requests, as the board or the model server counts them."""

    requests: int = 0
    tokens: int = 0
    unsure: int = 0  # on the board, runs that were cut off; at the server, replies that did not report their usage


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


def faults(journal, cards, accounts):
    """The cards that broke each promise. `cards` has every card whose creation was acknowledged."""
    life = lives(journal)
    done = [card for card in cards if card in accounts and accounts[card].status == "done"]
    return {
        "lost": [card for card in cards if _lost(life[card], accounts.get(card))],
        "overlapping": [card for card in cards if _overlapping(life[card])],
        "completed twice": [card for card in accounts if _twice(life[card], accounts[card])],
        "started early": [card for card in cards if any(_early(life[card], life[one]) for one in cards[card].parents)],
        "stuck": [card for card in accounts if accounts[card].status != "done"],
        "done unchecked": [card for card in done if cards[card].checked and not _follows_work(life[card], "checked")],
        "done unreviewed": [
            card for card in done if cards[card].reviewed and not _follows_work(life[card], "approved")
        ],
    }


def not_on_branch(repository, cards, accounts):
    """The done worktree cards whose branch lacks their own last work, or a parent's."""

    def holds(card, author):
        command = ["git", "-C", repository, "show", f"kanban/{card}:{author}.txt"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout == accounts[author].result

    done = [card for card in accounts if card in cards and cards[card].worktree and accounts[card].status == "done"]
    return [card for card in done if not all(holds(card, author) for author in (card, *cards[card].parents))]


def landing_faults(remote, start, accounts, checked):
    """What broke each promise of landing, by the remote's reflog. `accounts` has the project's cards."""

    def git(*arguments):
        return subprocess.run(["git", "-C", remote, *arguments], capture_output=True, text=True, check=False).stdout

    def arrivals(card):
        return len(git("rev-list", "--first-parent", "main", "--", f"{card}.txt").split())

    moves = git("reflog", "--format=%H", "main").split()[::-1]
    done = [card for card in accounts if accounts[card].status == "done"]
    return {
        "done and not on the base": [card for card in done if git("show", f"main:{card}.txt") != accounts[card].result],
        "landed twice": [card for card in accounts if arrivals(card) > 1],
        "landed and not done": [card for card in accounts if card not in done and arrivals(card)],
        "forced moves": [new for old, new in pairwise([start, *moves]) if git("rev-list", f"{new}..{old}")],
        "unchecked moves": [commit for commit in moves if commit not in checked],
    }


def miscounted(counted, billed, largest):
    """The cards whose count differs from the server's. `largest` is the most tokens that one request was billed.

    The board never has fewer requests, and one more at most for each run that was cut off. Tokens agree exactly, but
    for one request's worth for each of those runs and for each reply that did not report its usage.
    """
    found = []
    for card in sorted({*counted, *billed}):
        ours = counted.get(card, Count())
        theirs = billed.get(card, Count())
        requests_agree = 0 <= ours.requests - theirs.requests <= ours.unsure
        tokens_agree = abs(ours.tokens - theirs.tokens) <= (ours.unsure + theirs.unsure) * largest
        if not (requests_agree and tokens_agree):
            found.append(card)
    return found


def _follows_work(life, word):
    """Whether the word was recorded after the card's last work."""
    last = max((line.place for line in _work(life)), default=-1)
    return any(line.word == word and line.place > last for line in life)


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
