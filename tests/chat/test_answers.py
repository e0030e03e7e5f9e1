"""What a reply does depends on the notice that it quotes."""

from itertools import count
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.board import inbox, notices, schedules, tasks, transitions
from crewboard.chat import handling
from crewboard.domain import clock
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.states import BlockKind
from crewboard.rendering import notices as notice_text
from crewboard.services import schedule_firing
from tests.support.git import add_commit


class Chat:
    """Its messages are handled in this process."""

    def __init__(self, board, address):
        self.board, self.to, self._keys = board, address, count()

    def latest(self):
        with self.board.read() as tx:
            return notices.latest_for(tx, self.to, 1)[0]

    def deliver(self):
        with self.board.write() as tx:
            for notice in notices.unsent(tx, self.to):
                notices.close(tx, notice)

    def store(self, text, quoting=None, sent_at=0):
        """In a Feishu topic, a message replies to the topic's first."""
        reply_to = str(quoting.id) if quoting else self.to.thread_id or None
        with self.board.write() as tx:
            if quoting:
                notices.note_part(tx, quoting, 0, reply_to)
        with self.board.home_write() as tx:
            inbox.store(tx, Incoming(self.to, str(next(self._keys)), "7", "Ada", text, reply_to, sent_at=sent_at))

    def handle(self):
        """The result is the latest notice."""
        assert handling.drain(self.board, self.to) is None
        return self.latest()

    def say(self, text, quoting=None):
        self.deliver()
        self.store(text, quoting)
        return self.handle()

    def ask(self, task_id, question, kind=BlockKind.QUESTION):
        with self.board.write() as tx:
            transitions.block(tx, tasks.get(tx, task_id), kind, question)
        return self.latest()

    def finish(self, task_id, summary):
        self.board.complete(task_id, summary=summary)
        return self.latest()

    def schedule(self, board):
        board.cron_add("@daily", "Morning", ask=True, overlap=True, assignee="writer", **self.to._asdict())
        board.cron_run("morning")


@pytest.fixture
def chat(board):
    board.profiles_create("writer", command="true")
    return Chat(board, Address("telegram", "7"))


@pytest.fixture
def topic(board, chat):
    return Chat(board, Address("feishu", "oc_1", "om_first"))


def state(board, task_id):
    details = board.show(task_id)
    return details.task.status, [comment.body for comment in details.comments]


def test_reply_to_an_old_question_is_a_comment_and_brings_the_open_one_again(chat, board):
    card = chat.say("/kanban create job").task_id
    old = chat.ask(card, "Is blue OK?")
    chat.say("yes", old)
    new = chat.ask(card, "Delete the data?")
    again = chat.say("yes, blue", old)
    assert (state(board, card), notice_text.text(again)) == (("blocked", ["yes", "yes, blue"]), notice_text.text(new))
    chat.say("no", new)
    assert state(board, card)[0] == "ready"


def test_only_a_reply_to_the_latest_review_sends_the_work_back_or_approves_it(chat, board):
    card = chat.say("/kanban create note --reviewer human").task_id
    old = chat.finish(card, "draft")
    offered_again = chat.say("Shorter", old)
    assert state(board, card) == ("review", ["Shorter"])
    chat.say("Send back", offered_again)
    assert state(board, card) == ("ready", ["Shorter"])
    chat.finish(card, "second draft")
    again = chat.say("approve", old)
    assert state(board, card)[0] == "review" and "second draft" in notice_text.text(again)
    chat.say("Ａpprove！", again)
    assert state(board, card) == ("done", ["Shorter"])


def test_no_reply_lifts_a_persons_hold_or_starts_a_schedule(chat, board):
    created = chat.say("/kanban create job")
    answered = chat.ask(card := created.task_id, "Which?")
    board.unblock(card)
    board.block(card)
    chat.schedule(board)
    for text, quoting in (("use the short form", created), ("go", created), ("that one", answered)):
        assert "lift the hold" in notice_text.text(chat.say(text, quoting))
    assert state(board, card) == ("blocked", ["use the short form", "go", "that one"])
    assert len(board.list()) == 1


def test_go_in_reply_to_a_finished_card_starts_the_schedule(chat, board, model):
    chat.schedule(board)
    chat.say("Add Trello")
    answer = chat.finish(board.list()[0].id, "Added.")
    assert (answer.kind, notice_text.text(chat.say("GO", answer))[:7]) == ("answer", "Started")


def test_go_with_a_name_passes_an_open_question_and_finds_its_board(topic, board):
    board.boards_create("garden")
    card = topic.say("/kanban create job").task_id
    topic.ask(card, "Which?")
    with Board("garden") as garden:
        topic.schedule(garden)
        Chat(garden, topic.to).deliver()
        topic.say("GO morning")
        with board.home_write() as tx:  # as after a crash
            tx.rows("UPDATE inbox SET handled_at = NULL")
        handling.drain(board, topic.to)
        assert [task.title for task in garden.list()] == ["Morning"]
    assert state(board, card) == ("blocked", [])
    topic.say("go left")
    assert state(board, card) == ("ready", ["go left"])


def test_mention_of_a_role_is_an_answer_only_in_a_true_reply(chat, topic, board, model):
    chat.say("Plan a trip")
    question = chat.ask(turn := board.list()[0].id, "Where to?")
    review = topic.finish(topic.say("/kanban create note --reviewer human").task_id, "draft")
    for place in (chat, topic):
        assert "(ready, writer): draft X" in notice_text.text(place.say("@writer draft X"))
    assert (state(board, turn), state(board, review.task_id)) == (("blocked", []), ("review", []))
    chat.say("@writer knows", question)
    assert state(board, turn) == ("ready", ["@writer knows"])


@pytest.mark.parametrize("text", ["translate this", "@writer translate this"])
def test_reply_to_a_result_carries_that_card(chat, board, model, text):
    done = chat.finish(chat.say("@writer Report").task_id, "Apples are red.")
    chat.say(text, done)
    (card,) = board.list(status="ready")
    handed = board.context(card.id)
    assert f"the card {done.task_id}" in handed and "> Apples are red." in handed


def test_card_that_a_turn_filed_for_later_reports_its_own_result(chat, board, model):
    chat.say("Note: buy milk")
    with Board(run_id=board.claim(board.list()[0].id).current_run_id) as turn:
        later = turn.create("Buy milk", triage=True)
        turn.complete(summary="Noted.")
    board.assign(later.id, "writer")
    board.promote(later.id)
    done = chat.finish(later.id, "Bought.")
    assert (done.kind, done.task_id) == ("done", later.id)


def test_message_from_before_a_question_does_not_answer_it(chat, board, model):
    chat.say("Plan a trip")
    turn = board.list()[0].id
    chat.store("ok thanks")
    chat.ask(turn, "May I book the $900 flight?")
    chat.deliver()
    chat.handle()
    assert state(board, turn) == ("blocked", [])
    assert "ok thanks" in [task.title for task in board.list()]


@pytest.mark.parametrize("fate", ["stuck", "late", "retried", "failed"])
def test_review_that_had_not_arrived_is_not_approved(topic, board, model, monkeypatch, fate):
    review = topic.finish(topic.say("/kanban create note --reviewer human").task_id, "draft")
    topic.store("approve")
    if fate in ("stuck", "late"):
        monkeypatch.setattr(clock, "now", lambda now=clock.now: now() + 60)
    with board.write() as tx:
        if fate == "retried":
            notices.postpone(tx, review, 0.5, "down")
        if fate != "stuck":
            notices.close(tx, review, "gone" if fate == "failed" else None)
    topic.handle()
    assert state(board, review.task_id) == ("review", [])


@pytest.mark.parametrize("files_follow", [False, True])
def test_answer_that_overtakes_the_record_of_its_question_counts(topic, board, monkeypatch, files_follow):
    review = topic.finish(topic.say("/kanban create note --reviewer human").task_id, "draft")
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    topic.store("approve")
    assert handling.drain(board, topic.to)
    now += 1
    with board.write() as tx:
        notices.note_part(tx, review, 0, "om_review")
        if not files_follow:
            notices.close(tx, review)
    topic.handle()
    assert state(board, review.task_id)[0] == "done"


def test_reply_to_a_message_about_no_card_stays_on_the_chats_board(chat, board):
    board.boards_create("garden")
    for text in ("/kanban here --board garden", "/kanban help", "@nobody x"):
        chat.say("@writer plant beans", chat.say(text))
    with Board("garden") as garden:
        assert (len(garden.list()), board.list()) == (3, [])


def test_reply_to_a_skipped_firing_goes_to_the_schedules_board(chat, board):
    board.cron_add("@daily", "Morning", assignee="writer", **chat.to._asdict())
    board.cron_run("morning")
    with board.write() as tx:
        schedule_firing.on_time(board, tx, schedules.everything(tx)[0])
    skipped = chat.latest()
    board.boards_create("garden")
    chat.say("/kanban here --board garden")
    chat.say("@writer find out why", skipped)
    assert "find out why" in [task.title for task in board.list()]


@pytest.mark.parametrize("text", ["GO", "GO morning"])
def test_go_in_a_thread_opened_on_the_ask_starts_the_schedule(topic, board, text):
    group = Chat(board, topic.to._replace(thread_id=""))
    group.schedule(board)
    with board.write() as tx:
        notices.note_part(tx, notices.next_for(tx, group.to), 0, topic.to.thread_id)
    topic.say(text)
    assert [task.title for task in board.list()] == ["Morning"]


def test_comment_says_that_the_card_has_moved_on_or_what_it_waits_for(chat, board):
    created = chat.say("/kanban create job --reviewer human")
    question = chat.ask(card := created.task_id, "Which?")
    chat.say("Blue", question)
    assert "has moved on" in notice_text.text(chat.say("and round", question))
    assert "waits for no answer" in notice_text.text(chat.say("and small", created))
    chat.say(f"/kanban notify-unsubscribe {card}")
    chat.ask(card, "How many?")
    assert "How many?" in notice_text.text(chat.say("Two", question))
    chat.finish(card, "draft")
    assert "up for review" in notice_text.text(chat.say("Fine", question))


def test_only_the_exact_choice_spends_a_new_budget(chat, board):
    notice = chat.ask(card := chat.say("/kanban create job").task_id, "Its budget is spent.", BlockKind.LIMIT)
    said = ["No, too expensive", "nope", "不行", "Why did this cost so much?", "continue?", "yes"]
    for text in said:
        notice = chat.say(text, notice)
        assert [button.words for button in notice_text.buttons(notice)] == ["continue", "cancel"]
        assert '"continue" (继续)' in notice_text.text(notice)
    assert state(board, card) == ("blocked", said)
    chat.say("继续。")
    assert state(board, card) == ("ready", said)


def test_praise_neither_approves_nor_sends_back(chat, board):
    review = chat.finish(chat.say("/kanban create note --reviewer human").task_id, "draft")
    again = chat.say("Looks good, merge it", review)
    assert state(board, review.task_id) == ("review", ["Looks good, merge it"])
    assert board.show(review.task_id).task.result == "draft"
    assert [button.label for button in notice_text.buttons(again)] == ["Approve", "Send back"]


def test_commit_added_during_review_is_shown_before_it_can_be_approved(chat, board, repo):
    card = chat.say(f"/kanban create fix --assignee writer --reviewer human --workspace 'worktree:{repo}'").task_id
    Path(board.claim(card).workspace_path, "fix.txt").write_text("fixed")
    review = chat.finish(card, "Fixed.")
    added = add_commit(repo, f"kanban/{card}")
    again = chat.say("approve", review)
    assert state(board, card)[0] == "review"
    assert added[:10] in notice_text.text(again) and added[:10] not in notice_text.text(review)
    chat.say("approve", review)
    assert state(board, card)[0] == "review"
    chat.say("approve", again)
    assert state(board, card)[0] == "done"


def test_notice_that_the_first_release_stored_is_still_answered(chat, board):
    review = chat.finish(chat.say("/kanban create note --reviewer human").task_id, "draft")
    with board.write() as tx:
        tx.rows("UPDATE outbox SET content = ? WHERE id = ?", '{"title": "note", "text": "draft"}', review.id)
        tx.rows("DELETE FROM shown_work")
        assert '"approve"' in notice_text.text(notices.with_actions(tx, notices.latest_for(tx, chat.to, 1)[0]))
    chat.say("approve", review)
    assert state(board, review.task_id)[0] == "done"


def send_now(chat, notice):
    with chat.board.write() as tx:
        notices.note_part(tx, notice, 0, str(notice.id), tx.now)
        notices.close(tx, notice)


@pytest.mark.parametrize(("seconds_ago", "status"), [(60, "blocked"), (0, "ready")])
def test_message_written_while_the_gateway_was_down_answers_no_question_sent_at_its_restart(
    chat, board, model, seconds_ago, status
):
    chat.say("Plan a trip")
    turn = board.list()[0].id
    send_now(chat, chat.ask(turn, "May I book the $900 flight?"))
    chat.store("ok thanks", sent_at=int(clock.now()) - seconds_ago)
    chat.handle()
    assert state(board, turn)[0] == status


def test_go_starts_only_an_ask_that_its_writer_saw(chat, board, model):
    chat.schedule(board)
    send_now(chat, old := chat.latest())
    assert [button.words for button in notice_text.buttons(old)] == ["GO"]
    board.cron_run("morning")
    send_now(chat, new := chat.latest())
    assert "has asked again" in notice_text.text(chat.say("GO", old))
    chat.store("GO", sent_at=clock.now() - 60)
    chat.handle()
    assert "Morning" not in [task.title for task in board.list()]
    board.cancel([task.id for task in board.list()])
    assert "已启动" in notice_text.text(chat.say("开始", new))
