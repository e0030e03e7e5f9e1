"""The files of examples/patterns, run as docs/patterns.md says, on one gateway with a scripted model."""

import os
import re
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from crewboard import Board
from tests.support.chats.telegram import Telegram
from tests.support.cli import KANBAN, Kanban, until
from tests.support.model import ScriptedModel, call

PATTERNS = Path(__file__).parents[2] / "examples" / "patterns"


@pytest.fixture(scope="module")
def shared():
    with ExitStack() as stack:
        yield SimpleNamespace(stack=stack, board=None)


@pytest.fixture
def crew(shared, home, monkeypatch):
    """The first test's home serves them all. It is set up here, where the environment has been cleaned."""
    if not shared.board:
        keep = shared.stack.enter_context
        shared.home, shared.model, shared.chat, board = home, keep(ScriptedModel()), keep(Telegram()), keep(Board())
        board.config_set("base_url", shared.model.url)
        board.config_set("model", "scripted")
        shared.chat.configure(board)
        keep(closing(Kanban())).gateway()
        shared.board = board
    monkeypatch.setenv("KANBAN_HOME", str(shared.home))
    monkeypatch.setenv("PATH", f"{Path(KANBAN).parent}{os.pathsep}{os.environ['PATH']}")
    return shared


def script(name, *arguments):
    done = subprocess.run([PATTERNS / name, *arguments], capture_output=True, text=True, timeout=100, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def card(crew, words, status=None):
    def find():
        return next((task for task in crew.board.list(status=status) if task.title.startswith(words)), None)

    return until(find, f"{words!r} to be {status or 'there'}")


def finish(summary, **more):
    return call("kanban_complete", summary=summary, **more)


def test_fan_out_runs_side_by_side_and_the_writer_gets_every_finding(crew, kanban):
    together = threading.Barrier(3, timeout=30)

    def work(request):
        if request.title.startswith("Research"):
            together.wait()
            return finish(f"fact:{request.title.split()[2]}")
        return finish(" ".join(sorted(set(re.findall(r"fact:\w+", request.context)))))

    crew.model.script = work
    printed = kanban("run", "-f", PATTERNS / "fan-out.yaml", "--set", "topic=heat pumps")
    assert "fact:law fact:market fact:technology" in printed


def test_pipeline_passes_files_from_stage_to_stage(crew, kanban):
    stages = {"Gather": (None, "facts.md"), "Draft": ("facts.md", "draft.md"), "Polish": ("draft.md", "article.md")}

    def work(request):
        source, target = stages[stage := request.title.split()[0]]
        if source and not request.turns:
            folders = re.findall(r"/\S+/workspaces/t_\w+", request.context)
            return call("read_file", path=f"{next(one for one in folders if request.task_id not in one)}/{source}")
        so_far = re.search(r"Gather[>\w]*", request.results[0])[0] + ">" if source else ""
        return call("write_file", path=target, content=so_far + stage) + finish("Written.", artifacts=[target])

    crew.model.script = work
    printed = kanban("run", "-f", PATTERNS / "pipeline.yaml", "--set", "topic=why tides turn")
    assert Path(re.search(r"/\S+article\.md", printed)[0]).read_text() == "Gather>Draft>Polish"


def test_three_votes_decide_and_the_slow_voters_are_stopped(crew, kanban):
    votes, over = {"engineer": "YES", "accountant": "NO", "customer": "YES"}, threading.Event()

    def work(request):
        if request.title == "Count the votes":
            cast = set(re.findall(r"(YES|NO), says the (\w+)", request.context))
            return finish(f"{sum(vote == 'YES' for vote, _ in cast)} of {len(cast)} say yes")
        if (voter := request.title.split()[-1]) not in votes:
            over.wait(100)
        return finish(f"{votes.get(voter, 'NO')}, says the {voter}")

    crew.model.script = work
    try:
        assert "2 of 3 say yes" in kanban("run", "-f", PATTERNS / "voting.yaml", "--set", "question=Ship it?")
        for slow in ("Vote as a lawyer", "Vote as a sceptic"):
            assert card(crew, slow, "archived").ending == "cancelled"
    finally:
        over.set()


def test_journal_grows_by_one_entry_each_time_it_fires(crew, kanban, tmp_path):
    def work(request):
        if not request.turns:
            return call("read_file", path="journal.md")
        entries = [*re.findall(r"Entry t_\w+", request.results[0]), f"Entry {request.task_id}"]
        return call("write_file", path="journal.md", content="\n".join(entries)) + finish("Added.")

    crew.model.script, entries = work, []
    script("journal.sh", tmp_path / "my journal", "battery prices")
    for _ in range(2):
        kanban("cron", "run", "journal")
        newest = crew.board.list(search="journal", sort="created")[-1]
        crew.board.wait(newest.id, timeout=30)
        entries.append(f"Entry {newest.id}")
    kanban("cron", "rm", "journal")
    assert (tmp_path / "my journal" / "journal.md").read_text().splitlines() == entries


def test_a_person_answers_sends_back_and_approves_before_the_next_step(crew, kanban):
    def work(request):
        if request.title.startswith("Translate"):
            return finish("三月三日，有蛋糕。" if "We move on 3 March. Cake!" in request.context else "?")
        if "3 March" not in request.text:
            return call("kanban_block", reason="On which date?")
        return finish("We move on 3 March." + " Cake!" * ("there is cake" in request.text))

    crew.model.script = work
    root = kanban.json("run", "-f", PATTERNS / "human-in-the-loop.yaml", "--set", "news=the move", "--detach")["id"]
    draft = card(crew, "Announce the move in", "blocked")
    assert draft.block_reason == "On which date?"
    kanban("answer", draft.id, "3 March")
    card(crew, draft.title, "review")
    kanban("request-changes", draft.id, "Say that there is cake")
    card(crew, draft.title, "review")
    assert card(crew, "Translate").status == "todo"
    kanban("approve", draft.id)
    assert "三月三日，有蛋糕。" in kanban("run", "--resume", root)


@pytest.fixture
def send(crew):
    for role in {"researcher", "writer"} - {role.name for role in crew.board.profiles_list()}:
        crew.board.profiles_create(role)

    def lines(name, thread=""):
        for line in (PATTERNS / name).read_text().splitlines():
            crew.chat.say(line, thread=thread)

    return lines


def test_a_mention_goes_straight_to_the_role_and_the_answer_comes_back(crew, send):
    crew.model.script, before = lambda _: finish("It is in Milwaukee."), len(crew.model.requests)
    send("mention.txt")
    assert crew.chat.wait_for("It is in Milwaukee.").chat == crew.chat.user
    assert [request.title for request in crew.model.requests[before:]] == ["Find the tallest timber building"]
    assert card(crew, "Find the tallest").assignee == "researcher"


def test_a_threads_cards_share_a_folder(crew, send):
    def work(request):
        if request.title.startswith("List"):
            return call("write_file", path="venues.md", content="Casa Azul") + finish("Listed.")
        return finish(f"Come to {request.results[0]}") if request.turns else call("read_file", path="venues.md")

    crew.model.script = work
    send("thread.txt", thread := crew.chat.threads[0])
    invitation = crew.chat.wait_for("Come to")
    assert "Casa Azul" in invitation.text and invitation.thread == thread


def test_fleet_works_fifty_accounts_in_order_and_each_starts_with_all_that_was_learnt(crew):
    accounts, known = (PATTERNS / "accounts.txt").read_text().split(), {}

    def work(request):
        account, note = request.title.split()[-1], re.search(r"\[(\d+)\] Used: (.*)", request.system)
        known[account] = note[2].split() if note else []
        text = " ".join(["Used:", *known[account], account])
        remember = call("memory_replace", note=int(note[1]), text=text) if note else call("memory_add", text=text)
        write = call("write_file", path=f"{account}.md", content="Three posts")
        return remember + write + finish("Planned.", artifacts=[f"{account}.md"])

    crew.model.script = work
    script("fleet.sh")
    assert len(accounts) == 50
    assert known == {account: accounts[:place] for place, account in enumerate(accounts)}


def test_ideas_in_triage_become_specifications_that_wait_for_an_assignee(crew):
    ideas = {"dark mode?": "Add a dark theme", "--export is slow": "Speed up the export"}
    crew.model.script = lambda request: call(
        "kanban_specified", title=ideas[request.title.removeprefix("Specify: ")], body="## Done when\nIt works."
    )
    script("triage.sh", *ideas)
    for idea, title in ideas.items():
        details = crew.board.show(card(crew, title, "ready").id)
        assert (details.task.assignee, details.task.body) == (None, "## Done when\nIt works.")
        assert idea in details.comments[0].body
