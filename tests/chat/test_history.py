"""One chat hears of every tenant's work, and hands a model only that of its own tenant."""

from itertools import count
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.board import inbox, news, notices, sources, tasks
from crewboard.chat import handling
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Forbidden, NotFound
from crewboard.services import task_sources
from crewboard.verbs.attachments import add_files

HERE = Address("telegram", "7")


@pytest.fixture
def say(board, model):
    """Handle a message in this process. The result is the chat's latest notice."""
    keys = count()

    def send(text, quoting=None):
        reply_to = quoting and str(quoting.id)
        with board.write() as tx:
            if quoting:
                notices.note_part(tx, quoting, 0, reply_to)
        with board.home_write() as tx:
            inbox.store(tx, Incoming(HERE, str(next(keys)), "7", "Ada", text, reply_to))
        assert handling.drain(board, HERE) is None
        return latest(board)

    board.profiles_create("writer", command="true")
    return send


def latest(board):
    with board.read() as tx:
        return next(iter(notices.latest_for(tx, HERE, 1)), None)


def result(board, say, command, summary):
    board.complete(say(command).task_id, summary=summary)
    return latest(board)


def as_worker(board, title):
    (card,) = [card for card in board.list(status="ready") if card.title == title]
    return Board(run_id=board.claim(card.id).current_run_id)


def test_history_and_instructions_are_for_the_turns_own_agent(board, say):
    say("Research pears", result(board, say, "@writer Report", "Apples cost 41."))
    with as_worker(board, "Research pears") as turn:
        assert turn.context().count("Apples cost 41.") == 2  # in the quotation, and in the history
        assert "Ada: @writer Report" in turn.context()
        root = turn.create("Search the web", assignee="writer").part_of
        turn.complete(summary="Planned.")
    with as_worker(board, "Search the web") as researcher:
        seen = researcher.context() + researcher.context(root) + researcher.show(root).task.body
        assert root not in [card.id for card in researcher.list(search="Apples")]
    assert "Research pears" in seen
    assert "Apples" not in seen
    assert "Your summary is sent back" not in seen


def test_turn_is_handed_nothing_of_another_tenant(board, say):
    done = result(board, say, "/kanban create 'acme merger' --tenant acme --assignee writer", "acme pays 9 million")
    say("/kanban memory add 'acme likes blue' --profile writer --tenant acme")
    say(f"/kanban comment {done.task_id} acme wants more")
    say("/kanban cron add @daily 'acme digest' --tenant acme --assignee writer --ask")
    say("/kanban cron run acme-digest")
    say("/kanban create 'acme typo' --tenant acme --assignee nobody")
    say("/kanban cron add @daily 'Own digest' --assignee writer --ask")
    say("/kanban cron run own-digest")
    say("Summarise that", say(f"/kanban show {done.task_id}"))
    with as_worker(board, "Summarise that") as turn:
        assert "acme" not in turn.context()
        assert "Own digest" in turn.context()
        assert "that you are not shown" in turn.context()
        assert [schedule.title for schedule in turn.cron_list()] == ["Own digest"]


@pytest.mark.parametrize("text", ["Shorter", "@writer Shorter"])
def test_reply_to_a_tenants_result_is_that_tenants_work(board, say, text):
    result(board, say, "/kanban create other --tenant bolt --assignee writer", "bolt is late")
    say(text, result(board, say, "/kanban create merger --tenant acme --assignee writer", "acme pays 9 million"))
    with as_worker(board, "Shorter") as worker:
        assert "acme pays 9 million" in worker.context()
        assert "bolt" not in worker.context()
        assert worker.create("Cut it", assignee="writer" if text == "Shorter" else None).tenant == "acme"
        assert worker.memory_add("They pay 9 million").tenant == "acme"


def test_role_is_not_handed_a_listing_and_the_person_is_told(board, say):
    board.create("acme merger", tenant="acme")
    reply = say("@writer Sum up", say("/kanban list"))
    assert "was left out" in reply.content["text"]
    assert "acme" not in board.context(reply.task_id)


def test_tenants_cards_stay_out_of_the_chats_shared_folder(board, say):
    say("/kanban here")
    done = result(board, say, "/kanban create merger --tenant acme --assignee writer", "Done")
    cards = [done.task_id, say("@writer Shorter", done).task_id, say("@writer Notes").task_id]
    assert [board.show(card).task.workspace_kind for card in cards] == ["scratch", "scratch", "dir"]


def test_webhooks_url_and_another_boards_work_are_not_in_the_history(board, say):
    board.config_set("WEBHOOK_SECRET", "a-shared-secret")
    board.boards_create("garden")
    hook = "--platform webhook --chat-id https://hooks.invalid/t0ken"
    say(f"/kanban notify-subscribe {say('@writer Report').task_id} {hook}")
    say(f"/kanban cron add @daily Brief --assignee writer {hook}")
    say(f"/kanban notify-subscrib {hook}")
    say("/kanban create beans --board garden")
    say("What now?")
    with as_worker(board, "What now?") as turn:
        assert "t0ken" not in turn.context()
        assert "beans" not in turn.context()


def test_subscribed_webhooks_url_in_a_sentence_is_masked_in_the_history(board, say):
    board.config_set("WEBHOOK_SECRET", "a-shared-secret")
    board.boards_create("garden")
    with Board("garden") as garden:
        garden.notify_subscribe(platform="webhook", chat_id="https://hooks.invalid/t0ken")
    say("@writer Is https://hooks.invalid/t0ken like https://docs.invalid/page?")
    say("What now?")
    with as_worker(board, "What now?") as turn:
        assert "Is [secret] like https://docs.invalid/page" in turn.context()
        assert "t0ken" not in turn.context()


def answered_with_file(board, say, tmp_path, text, name):
    """Have a turn that was sent a file, and that only replied."""
    say(text)
    (card,) = [card for card in board.list(status="ready") if card.title == text]
    (tmp_path / name).write_text(name)
    file = board.attach(card.id, str(tmp_path / name))
    with as_worker(board, text) as turn:
        turn.complete(summary="Got it.")
    return file


def reaches(board, task_id, file):
    with board.read() as tx:
        folders = task_sources.readable(board, tx, tasks.get(tx, task_id))
    is_readable = any(Path(file.path).is_relative_to(folder) for folder in folders)
    assert is_readable == (file.path in board.context(task_id))
    return is_readable


def test_request_that_quotes_nothing_builds_on_the_work_that_its_plan_names(board, say, tmp_path):
    unrelated = answered_with_file(board, say, tmp_path, "Keep this", "bolt.csv")
    sent = answered_with_file(board, say, tmp_path, "The client's sales", "sales.csv")
    (tmp_path / "report.md").write_text("Long")
    foreign = board.attach(say("/kanban create merger --tenant acme").task_id, str(tmp_path / "report.md"))
    say("Write a report")
    with as_worker(board, "Write a report") as turn:
        writing = turn.create("Write", body=f"用{sent.task_id}的文件", assignee="writer")
        turn.complete(summary="Planned.")
    assert [reaches(board, writing.part_of, file) for file in (sent, unrelated, foreign)] == [True, True, False]
    assert [reaches(board, writing.id, file) for file in (sent, unrelated, foreign)] == [True, False, False]
    with as_worker(board, "Write") as writer:
        assert "bolt.csv" not in writer.context(writing.part_of)
    board.complete(writing.id, artifacts=[str(tmp_path / "report.md")])
    (report,) = board.attachments(writing.id)

    say("Shorter")
    with as_worker(board, "Shorter") as turn:
        cutting = turn.create("Cut", body=f"Shorten {report.path}. See {foreign.task_id}.", assignee="writer")
    board.edit(cutting.id, body="Make it one page.")
    assert [reaches(board, cutting.id, file) for file in (report, sent, unrelated, foreign)] == [
        True,
        True,
        False,
        False,
    ]
    with board.read() as tx:  # so what was opened for the report may be cited again
        assert writing.id in [card.id for card in sources.goal(tx, cutting)]


def test_file_that_comes_with_a_change_reaches_the_goals_running_worker(board, say, tmp_path):
    say("Write a report")
    with as_worker(board, "Write a report") as turn:
        writing = turn.create("Write", assignee="writer")
        turn.complete(summary="Planned.")
    board.claim(writing.id)
    elsewhere = board.create("Not of this chat")
    sent = answered_with_file(board, say, tmp_path, "The right costs", "costs.csv")
    say("Use those")
    with as_worker(board, "Use those") as turn:
        with pytest.raises(Forbidden, match="in no goal that you plan"):
            add_files(turn, elsewhere.id, [sent.path])
        with pytest.raises(NotFound, match="lists no file"):
            add_files(turn, writing.part_of, [str(tmp_path / "costs.csv")])
        (copy,) = add_files(turn, writing.part_of, [sent.path])
    assert reaches(board, writing.id, copy)
    assert Path(copy.path).read_text() == "costs.csv"
    with board.read() as tx:
        assert [one.name for one in news.unseen(tx, writing)] == ["costs.csv"]
