"""A worker that checks its parents' files, writes its own, and records its life in a folder outside the board."""

import fcntl
import os
import re
import sys
import time
from pathlib import Path

records, card, run = Path(sys.argv[1]), os.environ["KANBAN_TASK"], os.environ["KANBAN_RUN"]
host = Path(os.environ["KANBAN_HOME"]).name
life = (records / card).open("a", buffering=1)
try:
    fcntl.flock(life, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the kernel frees it only when this process is gone
except BlockingIOError:
    life.write(f"overlap {run} {host}\n")
life.write(f"start {run} {host}\n")
handoff = sys.stdin.read()
read = [Path(folder, "made").read_text() for folder in re.findall(r"^Workspace: (.*)$", handoff, re.M)[1:]]
read += [Path(file).read_text() for file in re.findall(r"^File: (.*)$", handoff, re.M)]
while (records / f"hold-{host}").exists():
    (records / f"held-{host}-{run}").touch()
    time.sleep(0.05)
Path("made").write_text(f"{card}:{run}")
life.write(f"end {run} {host}\n")
summary = " ".join(["read", *sorted(read)])
if int(card[2:], 16) % 4:
    print(summary)
else:
    os.set_inheritable(life.fileno(), True)
    os.execvp("kanban", ["kanban", "complete", "--summary", summary, "--artifact", "made"])
