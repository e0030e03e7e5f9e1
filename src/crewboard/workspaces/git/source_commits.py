"""The commits of the cards that a card builds on."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.workspaces.git.commands import Git, shown
from crewboard.workspaces.git.worktree_states import State


class Found(NamedTuple):
    commits: list[str]
    gone: list[Task]  # the cards whose branch and commit the repository no longer has


def find(source: Git, saved: Sequence[tuple[Task, str]]) -> Found:
    """Return the tip of each card's branch, or else the commit that the card last saved."""
    found = Found([], [])
    for card, known in saved:
        # A folder that has been removed was a checkout of this repository only if the card's commit is here.
        if not (known and (os.path.isdir(card.repository or "") or source.commit(known))):
            continue
        commit = source.commit(f"refs/heads/{card.branch_name}") or source.commit(known)
        if commit:
            found.commits.append(commit)
        else:
            found.gone.append(card)
    return found


def refuse_once(now: State, gone: Sequence[Task], instead: str) -> None:
    """Refuse to start without the work of these cards, unless a person has been told that it is gone."""
    untold = [card for card in gone if card.id not in now.gone]
    if not untold:
        return
    now.gone += [card.id for card in untold]
    names = shown(f"{card.id} ({card.branch_name})" for card in untold)
    raise Conflict(
        f"This card builds on work whose branch and commit are both gone from the repository: {names}. "
        f"Restore the branch and continue, or only continue to use {instead} in its place, as when you have merged it."
    )
