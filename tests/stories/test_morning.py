"""A morning run from a phone: through Telegram's fake, the scripted model and a local site."""

import json
import re
import subprocess

from tests.support import needs
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.model import call, together
from tests.support.site import Site, offer_products

PRICES = {"Asana": 11, "Basecamp": 23, "ClickUp": 35, "Linear": 47, "Notion": 59, "Trello": 61}


def remembered(request):
    """The number of the note that holds the list, and the list."""
    number, names = re.search(r"\[(\d+)\] Products: (.*)", request.system).groups()
    return int(number), names.split(", ")


def schedule(request):
    if request.turns == 0:
        return call("schedule_add", expression="0 9 1 1 *", title="Compare my list", tz="Asia/Shanghai", ask=True)
    return call("kanban_complete", summary=f"Scheduled. {request.results[0]}")


def add(request):
    if request.turns == 0:
        number, names = remembered(request)
        return call("memory_replace", note=number, text=f"Products: {', '.join([*names, request.title.split()[1]])}")
    return call("kanban_complete", summary="It is on the list.")


def plan(request):
    if request.turns == 0:
        names = remembered(request)[1]
        return together(*(call("kanban_create", title=f"Research {name}", assignee="researcher") for name in names))
    parents = [json.loads(result)["id"] for result in request.results]
    return call("kanban_create", title="Synthesis", assignee="writer", parents=parents) + call("kanban_complete")


def research(request):
    if request.turns == 0:
        return call("web_search", query=request.title.split()[1])
    if request.turns == 1:
        return call("web_fetch", url=re.search(r"http://\S+", request.results[0])[0])
    return call("kanban_complete", summary=re.search(r"\w+ costs \d+ euros", request.results[0])[0])


def synthesis(request):
    lines = "\n".join(f"- {line}" for line in re.findall(r"\w+ costs \d+ euros", request.context))
    write = call("write_report", path="morning.pdf", title="This morning", markdown=lines)
    return write + call("kanban_complete", summary="Asana is cheapest.", artifacts=["morning.pdf"])


def test_schedule_asks_and_go_brings_a_pdf_of_the_updated_list(board, model, kanban):
    pdftotext = needs.program("pdftotext", "poppler-utils")
    roles = {"Ask": schedule, "Add": add, "Compare": plan, "Research": research, "Synthesis": synthesis}
    model.script = lambda request: roles[request.title.split()[0]](request)
    with Site() as site, Telegram() as chat:
        offer_products(site, board, PRICES)
        board.profiles_create("orchestrator")
        board.memory_add(f"Products: {', '.join(list(PRICES)[:5])}", profile="orchestrator")
        chat.configure(board)
        kanban.gateway()

        chat.say("Ask me at nine whether to compare my list")
        assert "-01-01 09:00" in chat.wait_for("Scheduled.").text
        cards, requests = len(board.list()), len(model.requests)
        with board.write() as tx:  # it is nine o'clock
            tx.rows("UPDATE schedules SET next_at = ?", tx.now)
            tx.changed = True
        ask = chat.wait_for("Say GO")
        assert (len(board.list()), len(model.requests)) == (cards, requests)

        chat.say("Add Trello to the list")
        chat.say("GO", copies=3)  # without waiting for the reply
        pdf = chat.wait_for("morning.pdf", 90)

        chat.say("/kanban cron add @weekly “Plan the week” —name week")
        chat.wait_for("week  Plan the week")

    assert [note.text for note in board.memory_list()] == [f"Products: {', '.join(PRICES)}"]
    assert {str(one.chat) for one in board.cron_list()} == {f"telegram:{chat.user}"}
    until(lambda: all(card.status == "done" for card in board.list()))
    work = sorted(card.title for card in board.list() if not card.chat)
    assert work == ["Compare my list", *(f"Research {name}" for name in PRICES), "Synthesis"]
    assert {request.title.split()[0] for request in model.requests if "schedule_add" in request.tools} == {"Ask", "Add"}
    assert pdf.chat == ask.chat == chat.user
    assert len(chat.matching("Asana is cheapest.")) == 1 and not chat.matching("euros")
    text = subprocess.check_output([pdftotext, "-", "-"], input=pdf.data).decode()
    assert all(f"{name} costs {price} euros" in text for name, price in PRICES.items()), text
