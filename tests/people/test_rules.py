"""The finer rules of the table of access."""

import json
import re

import pytest

from crewboard import Board
from crewboard.board import budgets, transitions
from crewboard.calls import registry
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound
from crewboard.domain.spend import Spend
from crewboard.domain.states import BlockKind
from tests.support import team


@pytest.fixture
def do(board):
    """Call a verb as a kind of person."""
    team.add_people(board)

    def call(kind, name, /, *arguments, **options):
        with team.session_of(board, kind) as session:
            return registry.load()[name].function(session, *arguments, **options)

    return call


def stopped(board, kind, **options):
    task = board.create("Work", assignee="writer", **options)
    with board.write() as tx:
        transitions.block(tx, task, kind, "Stopped.")
    return task.id


def in_review(board):
    task = board.create("Work", assignee="writer", reviewer="human")
    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        worker.complete(summary="Done")
    return task.id


def test_people_are_added_changed_and_removed(board):
    assert board.users_add("Ann", access="member", tenant=["acme"]).daily_usd == board.settings.tree_usd
    with pytest.raises(Conflict):
        board.users_add("ann", access="viewer")
    with pytest.raises(Invalid, match="cannot be held"):
        board.users_edit("ann", access="admin")
    with pytest.raises(NotFound, match="no board"):
        board.users_edit("ann", only_board=["nowhere"])
    board.users_edit("ann", access="admin", all_tenants=True)
    assert [(one.name, one.access, one.tenants) for one in board.users_list()] == [("ann", "admin", [])]
    board.users_rm("ann")
    assert board.users_list() == []


def test_reviewer_answers_approves_and_sends_back(board, do):
    assert do("reviewer", "answer", stopped(board, BlockKind.QUESTION), "Blue").status == "ready"
    assert do("reviewer", "move", in_review(board), "done").status == "done"
    assert do("reviewer", "request-changes", in_review(board), "Shorter").status == "ready"


@pytest.mark.parametrize("kind", [BlockKind.TREE_LIMIT, BlockKind.LIMIT, BlockKind.HOLD, BlockKind.GAVE_UP])
def test_reviewer_lets_no_stopped_card_go_on(board, do, kind):
    task_id = stopped(board, kind)
    word = "retry" if kind is BlockKind.GAVE_UP else "continue"
    for name, value in (("respond", word), ("answer", word), ("respond", "cancel"), ("move", "ready")):
        with pytest.raises(Forbidden, match='needs the access "member"'):
            do("reviewer", name, task_id, value)

    assert board.show(task_id).task.status == "blocked"
    assert [one.actor for one in board.audit() if one.outcome == "refused"] == ["a-reviewer"] * 4


@pytest.mark.parametrize("way", [("unblock",), ("retry",), ("respond", "continue"), ("move", "ready")])
def test_member_lifts_limits_up_to_their_daily_amount(board, do, way):
    board.users_edit("a-member", daily_usd=10)
    first, second = (stopped(board, BlockKind.TREE_LIMIT, budget=6) for _ in range(2))
    name, *words = way

    do("member", name, first, *words)
    with pytest.raises(Forbidden, match=r"\$6.00 more, and you may add \$4.00"):
        do("member", name, second, *words)

    assert [board.show(one).task.status for one in (first, second)] == ["ready", "blocked"]
    with board.home_write() as tx:
        tx.rows("UPDATE people SET lifted_day = lifted_day - 1")
    do("member", name, second, *words)


def test_continuing_a_subtask_counts_the_budget_of_its_goal(board, do):
    board.users_edit("a-member", daily_usd=100)
    goal = board.create("Goal", assignee="writer", budget=500)
    with Board(run_id=board.claim(goal.id).current_run_id) as planner:
        step = planner.create("Step")
    with board.write() as tx:
        transitions.block(tx, step, BlockKind.TREE_LIMIT, "Stopped.")

    with pytest.raises(Forbidden, match=r"\$500.00 more"):
        do("member", "unblock", step.id)


def test_resuming_a_spent_day_counts_as_a_lift(board, do):
    task = board.create("Work")
    with board.write() as tx:
        budgets.spend(tx, task, Spend(1, 1, 1, board.settings.daily_usd))

    with pytest.raises(Forbidden, match="Ask an admin"):
        do("member", "resume")
    assert "$" in board.stats().paused
    assert "$" not in do("client", "stats").paused
    assert do("admin", "resume").paused is None


BEYOND = [{"verify": "true"}, {"workspace": "dir:/nowhere"}, {"project": "app"}, {"branch": "main"}, {"budget": "5000"}]
BEYOND += [{"budget": "900000k"}, {"max_runtime": "900h"}, {"max_retries": 500}]


@pytest.mark.parametrize("option", BEYOND, ids=str)
def test_member_sets_no_check_folder_project_or_larger_limit(board, do, option):
    task_id = board.create("Work").id
    workflow = json.dumps({"steps": {"one": {"title": "Step", "assignee": "writer", **option}}})
    calls = [("create", ["Work"], option), ("edit", [task_id], option), ("workflow", [workflow], {})]
    if "branch" not in option:  # no schedule has one
        calls.append(("cron add", ["@daily"], {"workflow": workflow}))
        calls.append(("cron add", ["@daily", "Work"], {"assignee": "writer", **option}))
        calls.append(("remind", ["2h", "Work"], {"assignee": "writer", **option}))

    for name, arguments, options in calls:
        with pytest.raises(Forbidden, match="Only an admin"):
            do("member", name, *arguments, **options)

    assert (len(board.list()), board.cron_list()) == (1, [])


def test_member_keeps_what_an_admin_set(board, do):
    checked = do("admin", "create", "Work", verify="true", budget="5000").id
    do("admin", "cron add", "@daily", "Daily", assignee="writer", verify="true")

    with pytest.raises(Forbidden, match="Only an admin"):
        do("member", "edit", checked, clear=["verify"])
    assert do("member", "edit", checked, priority=2).budget_usd == 5000
    assert board.show(do("member", "cron run", "daily").last_task_id).task.verify == "true"


def test_member_uploads_files_and_names_none_of_the_hosts(board, do, tmp_path):
    task_id = board.create("Work").id
    (tmp_path / "a.txt").write_text("a")
    named = {"title": "Work", "attach": [str(tmp_path / "a.txt")]}

    with team.client_of(board, "member") as client:

        def form(arguments):
            return client.post("/api/upload/create", data={"arguments": json.dumps(arguments)}, files={"attach": b"b"})

        assert client.post(f"/api/upload?task_id={task_id}&name=b.txt", content=b"b").status_code == 200
        assert form({"title": "Work"}).status_code == 200
        assert form(named).status_code == 403
        assert client.post("/api/create", json=named).status_code == 403
        assert client.post("/api/attach", json={"task_id": task_id, "path": named["attach"]}).status_code == 403


def test_only_an_admin_names_or_is_shown_a_webhook(board, do):
    board.config_set("WEBHOOK_SECRET", "long-enough-secret")
    hook = {"platform": "webhook", "chat_id": "http://127.0.0.1:0/key"}

    with pytest.raises(Forbidden, match="webhook"):
        do("member", "notify-subscribe", **hook)
    do("admin", "notify-subscribe", **hook)
    do("admin", "cron add", "@daily", "Daily", assignee="writer", **hook)
    with team.client_of(board, "viewer") as client:
        assert ":0/key" not in client.get("/schedules").raise_for_status().text
        assert client.get("/api/notify-list").json()[0]["chat_id"] == "http://127.0.0.1:0/…"


def test_only_the_owner_signs_as_someone_else(board, do):
    idea = board.create("Idea", triage=True, created_by="bob").id
    workflow = "steps:\n  one: {title: Step, assignee: writer, created_by: bob}"
    calls = [("comment", [idea, "Hi"], {"author": "bob"}), ("create", ["Work"], {"created_by": "bob"})]

    for name, arguments, options in [*calls, ("workflow", [workflow], {})]:
        with pytest.raises(Forbidden, match="your own name"):
            do("admin", name, *arguments, **options)
    assert do("admin", "comment", idea, "Hi").author == "a-admin"


def test_held_person_counts_only_their_own_work(board, do, tmp_path):
    for tenant in ("acme", "bolt", "core", None):
        team.plant(board, tmp_path, tenant, "word")
    board.users_edit("a-client", tenant=["acme", "bolt"])

    stats = do("client", "stats")

    assert (stats.by_status, stats.spend.cost_usd) == ({"done": 2, "blocked": 2}, 2)
    with pytest.raises(Invalid, match="Say which tenant"):
        do("client", "create", "Work")
    assert do("client", "create", "Work", tenant="bolt").tenant == "bolt"


def test_held_person_learns_nothing_of_other_schedules_names(board, do):
    board.cron_add("@daily", "News", tenant="bolt", assignee="writer")
    board.remind("2h", "Call", tenant="bolt")

    assert do("client", "cron add", "@daily", "Ours", name="news", assignee="writer").name == "acme/news"
    assert do("client", "remind", "2h", "Call").name == "acme/reminder"
    with pytest.raises(Conflict, match="already"):
        do("client", "cron add", "@weekly", "Ours", name="news", assignee="writer")
    assert do("client", "cron pause", "news").tenant == "acme"
    assert [board.cron_rm(name).tenant for name in ("news", "acme/news")] == ["bolt", "acme"]


def test_held_person_reaches_no_other_work_through_their_own(board, do):
    theirs = board.create("zebra before", tenant="bolt", idempotency_key="k")
    own = board.create("Ours", tenant="acme", assignee="writer", parents=[theirs.id])
    after = board.create("zebra after", tenant="bolt", parents=[own.id])
    goal = board.workflow("title: zebra goal\nsteps:\n  one: {title: Step, assignee: writer, tenant: acme}")
    board.block(goal.id, "Wait")
    foreign = re.compile(f"zebra|{theirs.id}|{after.id}|{goal.id}")

    with team.client_of(board, "client") as client:
        for card in board.list(tenant="acme"):
            paths = [f"/api/{name}?task_id={card.id}" for name in ("show", "why", "context", "graph", "events")]
            for path in (*paths, f"/cards/{card.id}/drawer", f"/graph?task={card.id}", "/graph", "/", "/api/list"):
                assert not foreign.search(client.get(path).raise_for_status().text), path
            changed = client.post("/api/edit", json={"task_id": card.id, "priority": 1}).raise_for_status()
            assert card.id in changed.text and not foreign.search(changed.text)
        with client.websocket_connect("ws://localhost/ws?after=0") as socket:
            assert not foreign.search(socket.receive_text())
    assert "parent" in do("client", "why", own.id).reason
    assert do("client", "create", "New", idempotency_key="k").title == "New"
    assert [card.id for card in do("client", "cancel", [own.id], tree=True)] == [own.id]
    assert not board.show(after.id).task.ending
    with pytest.raises(Forbidden, match="whole board"):
        do("client", "notify-subscribe", platform="telegram", chat_id="7")
