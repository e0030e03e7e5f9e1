import json

from tests.support.model import call


def test_an_agent_builds_a_graph_and_waits_for_it(agent, server):
    def plan(request):
        if request.turns == 0:
            return call("kanban_create", title="merge", assignee="writer") + call(
                "kanban_create", title="research", assignee="writer", priority=2
            )
        merge, research = (json.loads(result)["id"] for result in request.results)
        return call("kanban_wait", summary="two steps") + call("kanban_link", parent_id=research, child_id=merge)

    server.script = plan
    shown = agent.run()
    cards = {card.title: card for card in agent.board.list()}
    assert (shown.task.status, shown.runs[0].outcome) == ("todo", "waiting")
    assert (cards["research"].status, cards["merge"].status) == ("ready", "todo")


def test_comments_and_heartbeats_are_signed_by_the_run(agent):
    card = agent.card()
    agent.results(call("kanban_comment", task_id=card, body="noted") + call("kanban_heartbeat", note="half"), card)
    shown = agent.board.show(card)
    assert [(comment.author, comment.body) for comment in shown.comments] == [("writer", "noted")]
    assert [event.payload["note"] for event in shown.events if event.kind == "heartbeat"] == ["half"]


def test_show_is_bounded_and_keeps_the_latest_comment(agent):
    other = agent.board.create("big", body="x" * 500_000).id
    for number in range(40):
        agent.board.comment(other, f"comment {number}")
    [result] = agent.results(call("kanban_show", task_id=other))
    shown = json.loads(result)
    assert len(result) < 15_000
    assert (shown["comments"][0]["body"], shown["earlier_comments_left_out"]) == ("comment 39", 30)


def test_list_is_bounded_and_says_so(agent):
    for number in range(60):
        agent.board.create(f"idea {number}", triage=True)
    everything, few = map(
        json.loads, agent.results(call("kanban_list") + call("kanban_list", status="triage", limit=2))
    )
    assert len(everything["cards"]) == 50 and "more" in everything
    assert [card["status"] for card in few["cards"]] == ["triage"] * 2 and "more" not in few


def test_another_tenants_card_is_out_of_sight(agent):
    theirs = agent.board.create("private plan", tenant="b").id
    results = agent.results(call("kanban_show", task_id=theirs) + call("kanban_list"), agent.card(tenant="a"))
    assert "error" in json.loads(results[0]) and "private plan" not in str(results)
