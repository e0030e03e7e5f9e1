import pytest

from crewboard import CrewboardError
from crewboard.access.actor import Actor, Surface
from crewboard.profiles import profile
from crewboard.services import responses
from tests.support.cli import until
from tests.support.hosts import serving
from tests.support.kernel import on_sqlite
from tests.support.model import call, steps, together

DONE = call("kanban_complete", summary="ok")


@pytest.fixture
def sites(tmp_path):
    with serving(tmp_path / "a") as a, serving(tmp_path / "b") as b, serving(tmp_path / "c") as c:
        yield a, b, c


def fetch(site):
    return f"curl -fsS {site.url}/hello"


@pytest.mark.parametrize(
    ("board", "choice"), [("postgres", "allow"), ("sqlite", "始终允许"), ("sqlite", "deny")], indirect=["board"]
)
def test_refused_hosts_are_one_question_and_the_agent_carries_on(board, model, kanban, sites, choice):
    listed, first, second = sites
    board.profiles_create("coder", toolsets="terminal", terminal_hosts=listed.place)
    card = board.create("card", assignee="coder")
    tries = together(*(call("terminal", command=fetch(site)) for site in sites))
    model.script = steps(tries, call("terminal", command=f"{fetch(first)} && {fetch(second)}"), DONE)
    kanban.run("dispatch")
    assert len(model.requests) == 1 and listed.place in model.requests[0].system
    shown = kanban("show", card.id)
    assert f"not on the list: {first.place}, {second.place}." in shown and '"always allow"' in shown
    board.respond(card.id, "yes, fine")
    assert board.show(card.id).task.status == "blocked"
    board.respond(card.id, choice)
    kanban("dispatch")
    assert board.show(card.id).task.status == "done"
    results = model.requests[-1].results
    assert f"[Refused, as not in terminal_hosts: {second.place}]" in model.requests[1].text  # from the first run
    if choice == "deny":
        assert first.place in results[-1] and not first.requests
    else:
        assert results[-1] == "hello\nhello\n[Exit 0]"
    kept = sites if choice == "始终允许" else [listed]
    assert profile.load(board.home, "coder").terminal_hosts == [site.place for site in kept]


@on_sqlite
def test_a_background_process_keeps_to_the_list(board, model, kanban, sites):
    listed, other, _ = sites
    board.profiles_create("coder", toolsets="terminal,code", terminal_hosts=listed.place, terminal_network=True)
    card = board.create("card", assignee="coder")
    model.script = steps(call("background", name="x", command=f"{fetch(listed)}; {fetch(other)}", wait=50), DONE)
    kanban.run("dispatch")
    assert other.place in board.show(card.id).task.block_reason
    assert listed.requests and not other.requests


@on_sqlite
def test_a_projects_list_holds_for_its_set_up_and_its_check(board, model, kanban, repo, sites):
    listed, for_setup, for_check = sites
    board.profiles_create("coder", toolsets="files,terminal")
    with pytest.raises(CrewboardError, match=f"not in terminal_hosts: {for_setup.place}"):
        board.projects_add(str(repo), name="shop", setup=fetch(for_setup), check="", terminal_hosts=[listed.place])
    commands = {"setup": f"{fetch(listed)} && {fetch(for_setup)}", "check": fetch(for_check)}
    board.projects_add(str(repo), name="shop", terminal_hosts=[site.place for site in sites], **commands)
    with board.write() as tx:
        tx.rows("UPDATE projects SET terminal_hosts = ?", f'["{listed.place}"]')
    card = board.create("card", assignee="coder", project="shop")
    model.script = lambda request: DONE
    for site, choice in ((for_setup, "always allow"), (for_check, "allow")):
        kanban.run("dispatch")
        assert f"not on the list: {site.place}." in board.show(card.id).task.block_reason
        board.respond(card.id, choice)
    kanban("dispatch")
    assert board.show(card.id).task.status == "done"
    assert board.projects_show("shop").terminal_hosts == [listed.place, for_setup.place]


@pytest.mark.parametrize(("board", "owner"), [("postgres", "project"), ("sqlite", "profile")], indirect=["board"])
@pytest.mark.usefixtures("no_writer")
def test_a_member_allows_a_host_for_one_card_only_and_its_landing_reaches_it(board, kanban, repo, sites, owner):
    listed, other, _ = sites
    hosts = {"project": [], "profile": [], owner: [listed.place]}
    board.profiles_create("coder", command="echo new > new.txt; echo Done", terminal_hosts=hosts["profile"])
    check = f"test ! -e new.txt || {fetch(other)}"
    board.projects_add(str(repo), name="shop", setup="", check=check, land="merge", terminal_hosts=hosts["project"])
    card = board.create("card", assignee="coder", project="shop")
    kanban.run("dispatch")
    with board.on(board.board, Actor.person(Surface.HTTP, "mia")._replace(access="member")) as member:
        with pytest.raises(CrewboardError, match='needs the access "admin"'):
            responses.respond(member, card.id, "always allow")
        responses.respond(member, card.id, "allow")
    kanban.gateway()
    until(lambda: board.fresh([card])[0].status in ("done", "blocked"), "the landing", 90)
    assert (repo / "new.txt").exists() and len(other.requests) == 2
    assert board.projects_show("shop").terminal_hosts == hosts["project"]
    assert profile.load(board.home, "coder").terminal_hosts == hosts["profile"]


@on_sqlite
def test_doctor_names_a_list_that_does_nothing(board, kanban):
    board.profiles_create("script", command="true", terminal_hosts="site.test", terminal_unconfined=True)
    assert "terminal_hosts does nothing" in kanban.run("doctor").stdout
