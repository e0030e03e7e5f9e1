"""Graphs run by a workflow library: `engine_driver.py SIDE MODEL_URL SLOTS`, run by that side's interpreter.

Each line of input gives the widths of a graph's layers. The answer has the time of its release, its cards, and those
whose result the library has stored.
"""

import json
import operator
import secrets
import sqlite3
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from typing import Annotated, TypedDict
from urllib.parse import urlsplit

POLL = 0.01
DATABASE = "engine.db"


def ask(url, card):
    """Make a step's one request, and return its card."""
    body = {
        "model": "scripted",
        "messages": [{"role": "user", "content": f"# {card}: A step"}],
        "tools": [{"type": "function", "function": {"name": "kanban_complete"}}],
    }
    with closing(HTTPConnection(url.netloc)) as connection:
        connection.request("POST", f"{url.path}/chat/completions", json.dumps(body).encode())
        assert json.load(connection.getresponse())["choices"][0]["message"]["tool_calls"]
    return card


def synced_database():
    connection = sqlite3.connect(DATABASE, check_same_thread=False)
    assert connection.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
    assert connection.execute("PRAGMA synchronous").fetchone() == (2,), "SQLite's default is not synchronous=FULL"
    return connection


def dbos(url, slots):
    from dbos import DBOS, SetWorkflowID

    synced_database().close()
    DBOS(config={"name": "race", "system_database_url": f"sqlite:///{DATABASE}", "log_level": "ERROR"})

    # The workflow's own result is stored, so a DBOS step around the request would only add a commit.
    @DBOS.workflow()
    def work(card, later):
        ask(url, card)
        start(later)
        return card

    @DBOS.workflow()
    def fan(layer, later):
        for handle in [enqueue(card, []) for card in layer]:
            handle.get_result(polling_interval_sec=POLL)
        start(later)

    def enqueue(card, later):
        with SetWorkflowID(card):
            return queue.enqueue(work, card, later)

    def start(layers):
        match layers:
            case [[card], *later]:
                enqueue(card, later)
            case [layer, *later]:
                DBOS.start_workflow(fan, layer, later)

    def run(layers):
        queue.set_worker_concurrency(0)
        time.sleep(0.1)  # the queue has then seen that
        start(layers)
        while len(DBOS.list_workflows(status="ENQUEUED")) < len(layers[0]):
            time.sleep(0.1)
        time.sleep(0.2)
        released = time.monotonic()
        queue.set_worker_concurrency(slots)
        while not DBOS.get_workflow_status(layers[-1][-1]):
            time.sleep(0.5)  # seldom, so as not to slow it
        cards = [card for layer in layers for card in layer]
        return released, [DBOS.retrieve_workflow(card).get_result(polling_interval_sec=0.1) for card in cards]

    DBOS.launch()
    queue = DBOS.register_queue("cards", worker_concurrency=slots, polling_interval_sec=POLL)
    return run


def langgraph(url, slots):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        done: Annotated[list, operator.add]

    saver = SqliteSaver(synced_database())

    def run(layers):
        builder = StateGraph(State)
        for parents, layer in zip([START, *layers], layers, strict=False):
            for card in layer:
                builder.add_node(card, lambda state, card=card: {"done": [ask(url, card)]})
                builder.add_edge(parents, card)
        graph = builder.compile(checkpointer=saver)
        config = {"configurable": {"thread_id": secrets.token_hex()}, "max_concurrency": slots}
        released = time.monotonic()
        graph.invoke({"done": []}, config, durability="sync")
        return released, graph.get_state(config).values["done"]

    return run


if __name__ == "__main__":
    side, url, slots = sys.argv[1:]
    run = {"DBOS": dbos, "LangGraph": langgraph}[side](urlsplit(url), int(slots))
    for line in sys.stdin:
        layers = [[f"t_{secrets.token_hex(4)}" for _ in range(width)] for width in json.loads(line)]
        released, stored = run(layers)
        print(json.dumps([released, [card for layer in layers for card in layer], stored]), flush=True)
