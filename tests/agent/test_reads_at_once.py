import json
import os
import signal
import threading

import pytest

from crewboard.agent import steps
from crewboard.board import transcripts
from tests.support.cli import until
from tests.support.model import call, together
from tests.support.site import Reply, Site


@pytest.fixture
def site():
    with Site() as served:
        yield served


def fetches(site, *names):
    return together(*(call("web_fetch", url=f"{site.url}/{name}") for name in names))


def test_reads_run_at_once_up_to_the_limit_and_are_answered_in_order(agent, site):
    all_here = threading.Barrier(steps.AT_ONCE, timeout=20)
    waiting = []
    crowds = []

    def page(request):
        waiting.append(request.path)
        crowds.append(len(waiting))
        all_here.wait()
        waiting.remove(request.path)
        return Reply(f"text of {request.path}.", "text/plain")

    names = range(2 * steps.AT_ONCE)
    site.routes = {f"/{name}": page for name in names}
    agent.board.profiles_edit("writer", toolsets="web", allow_hosts=site.host)

    results = agent.results(fetches(site, *names))

    assert [result.splitlines()[-1] for result in results] == [f"text of /{name}." for name in names]
    assert max(crowds) == steps.AT_ONCE


def test_reads_keep_their_place_among_writes(agent):
    read = call("read_file", path="a")
    first = call("write_file", path="a", content="one")
    second = call("write_file", path="a", content="two")
    results = agent.results(together(read, first, read, read, second, read))
    assert "no file" in results[0]
    assert [results[2], results[3], results[5]] == ["one", "one", "two"]


def test_parts_of_one_page_that_are_read_at_once_come_from_one_copy(agent, site):
    site.routes["/long"] = Reply("word " * 6000, "text/plain")
    agent.board.profiles_edit("writer", toolsets="web", allow_hosts=site.host)
    results = agent.results(together(*(call("web_fetch", url=f"{site.url}/long", page=page) for page in (1, 2, 3))))
    assert all("word" in result for result in results)
    assert len(site.requests) == 1


def test_kill_among_reads_keeps_each_that_finished_and_repeats_nothing(kanban, board, model, site):
    released = threading.Event()
    site.routes["/slow"] = lambda request: released.wait(30) and Reply("slow")
    site.routes["/quick"] = Reply("the quick page", "text/plain")

    def script(request):
        if request.turns:
            return call("kanban_complete", summary=json.dumps(request.results))
        before = call("kanban_comment", task_id=request.task_id, body="once")
        return together(before, fetches(site, "slow", "quick"), call("write_file", path="never", content="x"))

    def saved():
        with board.read() as tx:
            return "".join(transcripts.of(tx, card.id))

    model.script = script
    board.profiles_create("worker", toolsets="files,web", allow_hosts=site.host)
    kanban.gateway()
    card = board.create("crash", assignee="worker")
    until(lambda: "the quick page" in saved() and len(site.requests) == 2)
    os.kill(board.runs(card.id)[0].worker_pid, signal.SIGKILL)

    commented, slow, quick, write = json.loads(board.wait(card.id, timeout=30)[0].result)
    released.set()
    assert json.loads(commented) == {"ok": True}
    assert "cut off" in slow
    assert "the quick page" in quick
    assert "Not run" in write
    assert len(site.requests) == 2
    assert len(board.show(card.id).comments) == 1
