"""A whole trivial card on a large repository, beside `git worktree add` of the same commit.

`python -m benchmarks.suites.checkouts --cpu` suits a busy machine: it counts processor time, that of git included.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rig import Figure, gateway, rig
from benchmarks.suites.width import cpu_seconds
from tests.support.git import git

FILES = 20_000
TIMES = 5


def repository(parent):
    """Source files of 1 to 8 kB, 20 to a folder, in one pack as after a clone."""
    folder = parent / "large"
    git(parent, "init", "-qb", "main", folder)
    lines = ["commit refs/heads/main", "committer Ada <ada@example.org> 1700000000 +0000", "data 5", "Start"]
    for number in range(FILES):
        text = "".join(f"value_{line} = compute({number}, {line * number})\n" for line in range(30 + number % 200))
        lines += [f"M 100644 inline part{number // 1000}/package{number // 20}/{number}.py", f"data {len(text)}", text]
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input="\n".join(lines), text=True, check=True)
    git(folder, "reset", "-q", "--hard")
    return folder


def whole_card(made, repo):
    """From `create` to done, by a running gateway's worker that writes one file."""
    card = made.board.create("card", assignee="writer", workspace=f"worktree:{repo}")
    while (status := made.board.fresh([card])[0].status) != "done":
        assert status != "blocked"
        time.sleep(0.02)
    return card


def git_work(made, repo):
    """The checkout and the save alone, in this process, where their processor time can be counted."""
    card = made.board.claim(made.board.create("card", workspace=f"worktree:{repo}").id)
    Path(card.workspace_path, "new.txt").write_text("new\n")
    made.board.complete(card.id)
    return card


def measure(clock=time.perf_counter, run=whole_card):
    with tempfile.TemporaryDirectory() as folder, rig() as made:
        repo = repository(Path(folder))
        made.board.profiles_create("writer", command="echo new > new.txt")
        plain = []
        cards = []
        gateway(made.kanban)
        for number in range(TIMES):
            start = clock()
            git(repo, "worktree", "add", "-q", Path(folder, str(number)))
            middle = clock()
            card = run(made, repo)
            plain.append(middle - start)
            cards.append(clock() - middle)
            assert git(repo, "diff", "--name-only", "main", card.branch_name) == "new.txt"
    ratio = statistics.median(card / one for card, one in zip(cards, plain, strict=True))
    yield Figure(f"git worktree add, {FILES:,} files", statistics.median(plain) * 1000, "ms")
    yield Figure("A card that writes one file there", statistics.median(cards) * 1000, "ms")
    yield Figure("  as a share of the first", ratio * 100, "%", under=150)


if __name__ == "__main__":
    for figure in measure(cpu_seconds, git_work) if "--cpu" in sys.argv else measure():
        print(figure, flush=True)
