"""Checks each commit that the remote's `main` moved to, by its reflog. It uses nothing of the board."""

import os
import re
import subprocess

from examples.landing.repositories import git


def passes(command, clone):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # commits follow faster than Python tells them apart
    done = subprocess.run(command, shell=True, cwd=clone, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout, done.stderr)
    return done.returncode == 0


def report(copies, setup, check, outside, cards):
    """Print a line for each move of `main`, and one for each promise. Return whether all were kept."""
    clone = copies.folder / "audit"
    git("clone", "-q", copies.remote, clone)
    is_ready = passes(setup or "true", clone)
    moves = git("-C", copies.remote, "reflog", "--format=%H", "main").split()[::-1]
    passed = []
    forward = []
    landed = []
    print("\nThe remote's main moved to:")
    for old, new in zip([copies.start, *moves], moves, strict=False):
        git("-C", clone, "checkout", "-q", new)
        passed.append(is_ready and passes(check, clone))
        forward.append(git("-C", clone, "merge-base", old, new) == old)
        messages = git("-C", clone, "log", "--first-parent", "--format=%B", f"{old}..{new}")
        these = re.findall(r"^Card: (\S+)$", messages, re.MULTILINE)
        landed += these
        who = "the colleague" if new == outside else " ".join(these)
        print(f"  {new[:12]} {'passes' if passed[-1] else 'FAILS'}: {who}")
    promises = {
        f"All {cards} cards landed, each once": len(landed) == len(set(landed)) == cards,
        "The colleague pushed between two landings": outside in moves[1:-1],
        "main only moved forward": all(forward),
        "Each commit that main moved to passes the check": all(passed),
    }
    for promise, is_kept in promises.items():
        print(f"{promise}: {'yes' if is_kept else 'NO'}")
    return all(promises.values())
