"""A card's work or check. It records its life in a journal outside the board, and knows the board only as a command."""

import fcntl
import os
import random
import subprocess
import sys
import time
from pathlib import Path

folder, manner = sys.argv[1:]
card, run = os.environ["KANBAN_TASK"], os.environ["KANBAN_RUN"]
journal = os.open(f"{folder}/journal", os.O_WRONLY | os.O_APPEND)
lock = os.open(f"{folder}/{card}", os.O_RDWR | os.O_CREAT)


def record(word):
    os.write(journal, f"{word} {card} {run}\n".encode())


def take_seat():
    """Take a number. Two cards that take the same one merge cleanly, and then fail the project's check.

    A later run takes one that is its own, or a long queue would send each card back once for every other.
    """
    seat = Path("seats", card)
    seat.write_text(f"run {run}\n" if seat.exists() else f"{len(os.listdir('seats'))}\n")


if manner == "checks":  # it fails now and then
    time.sleep(random.uniform(0, 0.2))
    if random.random() < 0.25:
        sys.exit(1)
    record("checked")
    sys.exit()
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the kernel frees it only when every holder is gone
    os.pwrite(lock, run.encode(), 0)
except BlockingIOError:
    if os.pread(lock, 20, 0) != run.encode():  # an agent may do the work twice in one run
        record("overlap")
record("start")
if manner == "litters":  # an orphan in a session of its own, which ignores SIGTERM and holds the lock
    subprocess.call("trap '' TERM; sleep 3600 >/dev/null 2>&1 &", shell=True, pass_fds=[lock], start_new_session=True)
time.sleep(random.Random(run).uniform(0, 0.3))
with open(f"{card}.txt", "w") as work:
    work.write(f"work of run {run}")
if os.path.isdir("seats") and int(card[2:], 16) % 3 == 0:
    take_seat()
record("end")
if manner == "reports":
    if subprocess.call(["kanban", "complete", "--summary", f"work of run {run}"]):
        sys.exit(1)
    record("acknowledged")
else:
    print(f"work of run {run}")
