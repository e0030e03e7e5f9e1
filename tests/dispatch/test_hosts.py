"""Two gateways with homes of their own, on one PostgreSQL database and one shared folder."""

import shutil
import threading

import psycopg
import pytest

from crewboard import Board
from crewboard.board import notices
from crewboard.dispatch.dispatcher import stop_workers
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.git import add_commit
from tests.support.model import ScriptedModel, complete_at_once, error
from tests.support.workers import HELD, alive, now, outcomes, reaches, release, working


@pytest.fixture
def pair(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setenv("KANBAN_FILES_URL", str(tmp_path / "shared"))
    (tmp_path / "shared").mkdir()
    with Board() as desk, Board(home=tmp_path / "gpu") as gpu:
        yield desk, gpu


def at(board):
    return {"KANBAN_HOME": str(board.home.path)}


def test_roles_are_assigned_steered_and_explained_from_any_host(pair, kanban, tmp_path):
    desk, gpu = pair
    gpu.profiles_create("video", command=HELD)
    kanban.gateway(env=at(gpu))
    assert f"{gpu.home.host}  up  0/8 busy  video" in kanban("hosts")
    assert 'Did you mean "video"' in kanban.refused("create", "x", "--assignee", "vidoe")
    assert "same KANBAN_FILES_URL" in kanban.refused("gateway", "run", env={"KANBAN_FILES_URL": ""})

    pinned = desk.create("here only", assignee="video", workspace=f"dir:{tmp_path / 'desk'}")
    cancelled = desk.create("cancelled", assignee="video")
    _, pid = working(gpu, cancelled)
    assert f"runs only on {desk.home.host}" in desk.why(pinned.id).reason
    assert f"{pinned.id}: it runs only on {desk.home.host}" in kanban.run("doctor").stdout
    desk.memory_add("Use 24 frames", profile="video")
    desk.memory_rm(desk.memory_list(profile="video")[0].id)
    assert desk.memory_list(profile="video") == []
    desk.cancel(cancelled.id)
    reaches(desk, cancelled, "archived")
    assert not alive(pid)

    working(gpu, finishing := desk.create("finishing", assignee="video"))
    draining = kanban.start("gateway", "drain", env=at(gpu))
    until(lambda: desk.hosts_list()[0].state == "draining")
    late = desk.create("late", assignee="video")
    release(gpu, finishing)
    assert draining.wait(30) == 0
    assert desk.why(late.id).reason == f'no live host has the role "video" ({gpu.home.host} is down)'
    assert desk.runs(late.id) == desk.runs(pinned.id) == []
    kanban("hosts", "rm", gpu.home.host)
    assert "There is no profile" in kanban.refused("create", "x", "--assignee", "video")


def test_a_second_home_with_a_hosts_name_is_refused_while_the_first_lives(pair, kanban, postgres):
    desk, clone = pair
    clone.home.make()
    (clone.home.path / "host").write_text(desk.home.host, "utf-16")
    desk.profiles_create("maker", command=HELD)
    gateway = kanban.gateway()
    postgres.stop()
    postgres.start()
    working(desk, card := desk.create("work", assignee="maker"))
    assert f'as "{desk.home.host}"' in kanban.refused("gateway", "run", env=at(clone))
    stop_workers(clone)  # as a command does that has tried to lend a dispatcher
    gateway.kill()
    gateway.wait()
    kanban.gateway()
    release(desk, card)
    assert outcomes(desk, card) == ["completed"]
    (clone.home.path / "host").write_text("\n")
    assert "is empty" in kanban.refused("gateway", "run", env=at(clone))


def test_a_gateway_takes_the_name_from_a_lent_dispatcher_and_lets_a_board_go_quietly(pair, kanban):
    desk, _ = pair
    desk.profiles_create("maker", command=HELD)
    card = desk.create("work", assignee="maker")
    kanban.start("dispatch")
    working(desk, card)
    desk.boards_create("brief")
    kanban.gateway()
    desk.boards_rm("brief")
    release(desk, card)
    assert outcomes(desk, card) == ["completed"]
    assert "brief" not in desk.home.gateway_log.read_text()


def test_a_command_stops_its_workers_while_another_of_its_home_lends_the_dispatcher(pair, kanban):
    desk, _ = pair
    desk.profiles_create("maker", command=HELD)
    desk.boards_create("second")
    kept = desk.create("kept", assignee="maker")
    first = kanban.start("dispatch")
    working(desk, kept)
    with Board("second") as other:
        card = other.create("stopped", assignee="maker")
        second = kanban.start("dispatch", "--board", "second")
        working(other, card)
        second.terminate()
        second.wait(15)
        until(lambda: outcomes(other, card) == ["reclaimed"], "its worker to be stopped")
    release(desk, kept)
    assert (first.wait(30), outcomes(desk, kept)) == (0, ["completed"])


def test_a_card_waits_for_the_reason_of_its_own_model_and_host(pair, kanban):
    desk, gpu = pair

    def script(request):
        refused = request.body["model"] == "private" or "bad" in request.headers["authorization"]
        return error(401, f"no {request.body['model']}") if refused else complete_at_once(request)

    def waits(words, **options):
        card = desk.create("work", assignee="agent", **options)
        until(lambda: words in desk.why(card.id).reason, words)
        return card

    with ScriptedModel(script) as model:
        for host in pair:
            host.profiles_create("agent", model="usual", base_url=model.url, api_key_env="MY_KEY")
        kanban.gateway(env={"MY_KEY": "bad-aaaaaaaaaaaaaaaa"})
        keyless = waits("DEEPSEEK_API_KEY", model="deepseek:deepseek-chat")
        assert f"{keyless.id}: on {desk.home.host}: deepseek" in kanban.run("doctor").stdout
        assert gpu.why(keyless.id).reason == desk.why(keyless.id).reason
        tied = waits("no usual", host=desk.home.host)
        private = waits("no private", model="private")
        assert "no usual" not in gpu.why(private.id).reason
        desk.cancel(private.id)
        kanban.gateway(env={**at(gpu), "MY_KEY": "good-bbbbbbbbbbbbbbb"})
        reaches(desk, desk.create("anywhere", assignee="agent"), "done")
        assert all("no usual" in host.why(tied.id).reason for host in pair)
        kanban.close()


def test_a_cap_holds_across_hosts_and_boards_and_one_host_holds_the_bot(pair, kanban, tmp_path):
    desk, _ = pair
    desk.boards_create("second")
    with Telegram() as chat:
        for host in pair:
            host.profiles_create(
                "solo", max_workers=1, command=f"mkdir {tmp_path}/busy && sleep 0.03 && rmdir {tmp_path}/busy"
            )
            chat.configure(host)
        first = kanban.gateway(env=at(pair[1]))
        until(lambda: chat.connected)
        kanban.gateway()
        until(lambda: "standing by" in kanban("gateway", "status"))
        with Board("second") as second:
            cards = [
                (board, board.create("one at a time", assignee="solo")) for _ in range(8) for board in (desk, second)
            ]
            for board, card in cards:
                assert reaches(board, card, "done").attempts == 1
        first.kill()
        chat.say("/kanban create taken over")
        chat.wait_for("Created")
    assert len(desk.list(search="taken over")) == 1


def test_a_pause_holds_on_every_host_and_a_waiting_worker_holds_no_connection(pair, kanban, postgres_url):
    desk, gpu = pair
    answer = threading.Event()

    def script(request):
        if request.title == "slow":
            return answer.wait() and complete_at_once(request)
        return error(429, "slow down", {"Retry-After": "600"})

    def connections():
        with psycopg.connect(postgres_url) as own:
            return own.execute("SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()").fetchone()[0]

    with ScriptedModel(script) as model:
        for host in pair:
            host.profiles_create("agent", model="scripted", base_url=model.url)
        kanban.gateway(env=at(gpu))
        slow = [desk.create("slow", assignee="agent").id for _ in range(8)]
        model.wait_for(8)
        until(lambda: connections() < 8, "the workers to let go of their connections")
        answer.set()
        desk.wait(slow, timeout=30)

        refused = desk.create("refused", assignee="agent")
        until(lambda: "slow down" in desk.why(refused.id).reason)
        kanban("gateway", "stop", env=at(gpu))
        kanban.gateway()
        desk.profiles_create("other", command="true")
        desk.wait(desk.create("proves that the dispatcher has looked", assignee="other").id, timeout=30)
        assert (len(model.requests), now(desk, refused).status) == (9, "ready")


def test_an_approval_from_another_host_is_compared_by_the_cards_own(pair, kanban, repo):
    desk, gpu = pair
    desk.profiles_create("maker", command="touch made")
    card = desk.create("work", assignee="maker", workspace=f"worktree:{repo}", reviewer="human")
    kanban("dispatch")
    chat = Address("telegram", "7")
    with desk.write() as tx:
        notices.subscribe(tx, card.id, chat)
    added = add_commit(repo, card.branch_name)
    with pytest.raises(Conflict, match=desk.home.host):
        gpu.complete(card.id)
    said = kanban.run("approve", card.id, env=at(gpu))
    assert f"once the gateway on {desk.home.host}" in said.stdout + said.stderr
    assert "Approved" not in said.stdout

    kanban.gateway()

    def notice():
        with gpu.read() as tx:
            return notices.next_for(tx, chat)

    asked = until(notice).content
    assert f"to {added[:10]}" in asked["text"]
    assert now(gpu, card).status == "review"
    gpu.respond(card.id, "approve", state=asked["state"])
    reaches(gpu, card, "done")
    (approved,) = [event.payload for event in gpu.show(card.id).events if event.kind == "approved"]
    assert (approved["commits"], approved["by"]) == ([added], gpu.actor.name)


def test_a_home_that_was_copied_during_a_run_leaves_it_to_the_original(pair, kanban, tmp_path):
    desk, _ = pair
    desk.profiles_create("maker", command=HELD)
    gateway = kanban.gateway()
    card = desk.create("work", assignee="maker")
    _, pid = working(desk, card)
    gateway.kill()
    gateway.wait()
    shutil.copytree(desk.home.path, tmp_path / "copy", ignore=shutil.ignore_patterns("live"))
    with Board(home=tmp_path / "copy") as copy:
        assert copy.reclaim(card.id).status == "running"
    desk.cancel(card.id)
    assert now(desk, card).status != "running"
    assert not alive(pid)
