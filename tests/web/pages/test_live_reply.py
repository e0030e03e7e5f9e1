import threading

from playwright.sync_api import expect

from tests.support.model import call, paced, say

REPLY = say("I will read <b>the tide tables</b> first, 然后写报告, and only THEN finish.")


def test_drawer_shows_a_reply_while_the_model_writes_it(dashboard, page, kanban, board, model):
    seen = threading.Event()
    reply = REPLY + call("kanban_complete", summary="ok")
    model.script = lambda request: paced(reply, lambda event: b"THEN" in event and seen.wait(60))
    board.profiles_create("worker")
    kanban.gateway()
    card = board.create("Report on the tides", assignee="worker")
    model.wait_for(1)
    page.goto(f"{dashboard.link}&card={card.id}")
    log = page.locator(".log")
    expect(log).to_contain_text("writes] I will read <b>the tide tables</b> first, 然后写报告")
    assert "THEN" not in log.inner_text()
    seen.set()
    expect(log).to_contain_text(REPLY.text)
