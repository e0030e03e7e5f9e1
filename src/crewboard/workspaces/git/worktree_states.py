"""What the board remembers of each card's worktree."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crewboard.domain.records import Task
from crewboard.settings import disk, file_locks
from crewboard.settings.home import Home


@dataclass
class State:
    """What the board knows of a worktree. It is kept beside the workspace, where its worker cannot write."""

    base: str = ""  # what the card started from
    commit: str = ""  # what the workspace and the branch last had in common
    unsaved: bool = False  # a run has begun since then
    refused: list[str] = field(default_factory=list)  # the commits whose conflict a person has been told of
    gone: list[str] = field(default_factory=list)  # the cards whose lost work a person has been told of
    marked: list[str] = field(default_factory=list)  # files that were handed to the worker with conflicts
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)  # of those files, at that time
    sides: list[str] = field(default_factory=list)  # the commits that their markers are labelled with
    origin: str = ""  # what the first card of its line started from, before any worker could change the rules
    lender: str = ""  # the folder of objects that the checkout borrows
    index: str = ""  # the seal of the index that the checkout was given
    conventions: list[str] = field(default_factory=list)  # what its worker is told about commit messages
    passed_over: str = ""  # why the user's commit-msg hook did not judge its commits, the first time
    remarks: list[str] = field(default_factory=list)  # what its saves have left off the branch, in words for its card
    ignored: list[str] = field(default_factory=list)  # the ignored files that those name
    set_aside: list[str] = field(default_factory=list)  # the side work that those name, until its work is finished
    hooks: list[str] = field(default_factory=list)  # names that its unsaved work, a coding agent's, may not change


def state(home: Home, board: str, task: Task) -> State:
    file = state_file(home, board, task)
    return State(**json.loads(file.read_text())) if file.exists() else State()


def state_file(home: Home, board: str, task: Task) -> Path:
    return home.worktrees(board) / f"{task.id}.json"


@contextmanager
def locked(home: Home, board: str, task: Task) -> Iterator[State]:
    file = state_file(home, board, task)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file_locks.held(file.with_suffix(".lock")):
        now = state(home, board, task)
        try:
            yield now
        finally:
            with disk.whole(file) as new:
                new.write(json.dumps(asdict(now)).encode())
