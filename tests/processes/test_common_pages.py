import json
import subprocess
import sys
import threading

import psutil
import pytest

from crewboard.processes.common_pages import EXAMPLES
from tests.support.cli import until
from tests.support.model import complete_at_once
from tests.support.workers import fork_servers, reaches

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")

PAGES = 2000
# Each example writes to `usual`, and only the first to `rare`. A later process then counts what writing costs it.
PROGRAM = f"""
import json, mmap, os, resource
from crewboard.processes import common_pages

usual, rare = (mmap.mmap(-1, {PAGES} * mmap.PAGESIZE, mmap.MAP_PRIVATE) for _ in range(2))

def faults_of_writing(memory, byte):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    memory[:: mmap.PAGESIZE] = byte * {PAGES}
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

def example(*memories):
    for memory in memories:
        faults_of_writing(memory, b"x")
    common_pages.note()

def later():
    common_pages.copy()
    content = set(usual[:: mmap.PAGESIZE].decode())
    print(json.dumps([*content, faults_of_writing(usual, b"y"), faults_of_writing(rare, b"y")]), flush=True)

def in_a_fork(function, *arguments):
    if not os.fork():
        function(*arguments)
        os._exit(0)
    os.wait()

faults_of_writing(usual, b"p")
faults_of_writing(rare, b"p")
common_pages.share()
in_a_fork(example, usual, rare)
in_a_fork(later)
for _ in range(common_pages.EXAMPLES - 1):
    in_a_fork(example, usual)
in_a_fork(later)
"""


def test_only_pages_that_every_example_wrote_to_are_copied_and_none_changes():
    output = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, check=True).stdout
    too_early, (content, usual_faults, rare_faults) = map(json.loads, output.splitlines())
    assert too_early[1] >= PAGES
    assert content == "p"
    assert usual_faults < PAGES / 100
    assert rare_faults >= PAGES


def test_a_spare_agent_has_copied_most_of_what_a_worker_needs(board, kanban, model):
    board.profiles_create("worker", model="scripted", base_url=model.url)
    gateway = kanban.gateway()
    go = threading.Event()
    model.script = lambda request: go.wait(30) and complete_at_once(request)
    first = board.create("first", assignee="worker")
    model.wait_for(1)
    needed = psutil.Process(board.runs(first.id)[0].worker_pid).memory_full_info().uss
    go.set()
    reaches(board, first, "done")
    for _ in range(EXAMPLES):
        reaches(board, board.create("another", assignee="worker"), "done")
    (server,) = fork_servers(gateway)
    until(lambda: len(server.children()) == 1, "only the spare to be left")
    (spare,) = server.children()
    until(lambda: spare.memory_full_info().uss > needed / 2, "the spare to copy its pages")
