"""What becomes of the files in a message. They are handled in this process, from a platform that is a dictionary."""

import sys
from itertools import count
from pathlib import Path

import pytest

from crewboard.board import inbox, notices, tasks, transitions
from crewboard.chat import downloads, handling, uploads
from crewboard.cli.commands import run  # noqa: F401 - it registers the verb, as a gateway would have
from crewboard.documents import speech
from crewboard.domain.chat import Address, ChatFile, Incoming
from crewboard.domain.platforms import ChatError, Undeliverable
from crewboard.domain.states import BlockKind
from crewboard.services.chat import inbox as stored_messages
from crewboard.services.chat import waiting_files
from crewboard.services.doctor import voice as voice_check
from tests.support.speech import spoken

HERE = Address("telegram", "7")


class Chat:
    def __init__(self, board):
        self.board = board
        self.content = {}  # name: bytes, or the error that its download meets; by default, its name
        self.downloads = 0
        self._keys = count()

    def save(self, file, target, limit):
        self.downloads += 1
        content = self.content.get(file.name, file.name.encode())
        if isinstance(content, Exception):
            raise content
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)

    def store(self, text, *names, quoting=None, user="7", **fields):
        key = str(next(self._keys))
        files = tuple(ChatFile(f"{key}/{name}", name, is_voice=name == "voice.ogg") for name in names)
        reply_to = str(quoting.id) if quoting else None
        with self.board.write() as tx:
            for notice in notices.unsent(tx, HERE):
                notices.close(tx, notice)
            if quoting:
                notices.note_part(tx, quoting, 0, reply_to)
        with self.board.home_write() as tx:
            inbox.store(tx, Incoming(HERE, key, user, "Ada", text, reply_to, files=files, **fields))

    def drain(self):
        return handling.drain(self.board, HERE, self)

    def say(self, text, *names, **options):
        """The result is the reply."""
        self.store(text, *names, **options)
        assert self.drain() is None
        return self.latest().content["text"]

    def latest(self):
        with self.board.read() as tx:
            return notices.latest_for(tx, HERE, 1)[0]

    def card(self, title):
        (card,) = [task for task in self.board.list() if task.title == title]
        return card

    def files(self, title):
        return [file.name for file in self.board.attachments(self.card(title).id)]

    def stopped(self, title, kind):
        """The notice of a new card that waits for a person."""
        self.say(f"/kanban create {title} --assignee writer --tenant acme")
        with self.board.write() as tx:
            transitions.block(tx, tasks.get(tx, self.card(title).id), kind, "What now?")
        return self.latest()

    def copies(self):
        return sorted(path.name for path in self.board.home.incoming.glob("*/*"))


@pytest.fixture
def chat(board):
    board.profiles_create("writer", command="true")
    return Chat(board)


def test_files_wait_for_their_senders_next_request(database, chat):
    assert "Kept for your next request" in chat.say("", "a.csv")
    chat.say("", "a.csv")
    chat.say("/kanban list")
    chat.say("@writer another's", user="8")
    assert "Kept for your next request" in chat.say("@writter a slip")
    assert "Attached to" in chat.say("@writer sum", "b.csv")
    chat.say("@writer later")
    assert chat.files("sum") == ["a.csv", "a-2.csv", "b.csv"]
    assert chat.files("another's") == chat.files("later") == chat.copies() == []


@pytest.mark.parametrize("text", ["plan it", "/kanban run plan it", "/kanban create plan it", "@writer plan it"])
def test_a_crash_after_the_commit_gives_the_files_to_no_second_card(chat, model, monkeypatch, text):
    chat.board.pause()
    chat.say("", "a.csv")
    with monkeypatch.context() as crash, pytest.raises(SystemExit):
        crash.setattr(waiting_files, "close", lambda *_, **__: sys.exit())
        chat.say(text, "b.csv")
    chat.store("/kanban create later")
    chat.drain()
    assert chat.files("plan it") == ["a.csv", "b.csv"]
    chat.board.cancel([chat.card("plan it").id])  # a sentence waits for its own turn
    assert chat.drain() is None
    assert chat.files("later") == chat.copies() == []


def test_a_command_that_passes_a_waiting_sentence_leaves_it_its_files(chat, model, board):
    board.pause()
    chat.say("a first turn", sent_at=1000)
    chat.store("", "a.csv")
    chat.store("sum them")
    chat.store("/kanban create other --tenant acme")
    chat.drain()
    assert chat.files("other") == []
    board.cancel([chat.card("a first turn").id])
    chat.drain()
    assert chat.files("sum them") == ["a.csv"]


@pytest.mark.parametrize("text", ["sum", "@writer sum", "/kanban create sum"])
def test_files_just_after_a_request_go_to_its_card(database, chat, model, monkeypatch, text):
    monkeypatch.setattr(waiting_files, "_ALBUM_SECONDS", 0)
    chat.say(text, sent_at=1000)
    assert "Kept" in chat.say("", "anothers.csv", user="8", sent_at=1010)
    chat.store("", "1.jpg", album="a", sent_at=1100)
    assert "Attached to" in chat.say("", "2.jpg", album="a", sent_at=1100)
    assert "Attached to" in chat.say("", "a.csv", sent_at=1200)
    assert "Kept" in chat.say("", "next.csv", sent_at=1321)
    assert chat.files("sum") == ["1.jpg", "2.jpg", "a.csv"]


@pytest.mark.parametrize(
    ("said", "joins"),
    [
        (["/kanban create sum --tenant acme"], False),
        (["/kanban create other --tenant globex", "@writer sum"], False),
        (["/kanban create other --tenant globex --board second", "@writer sum"], False),
        (["/kanban create other --tenant globex", "/kanban here --tenant acme", "@writer sum"], True),
    ],
)
def test_a_late_file_waits_if_it_could_be_another_clients(database, chat, board, said, joins):
    board.boards_create("second")
    for text in said:
        chat.store(text)
        chat.drain()
    assert ("Attached to" if joins else "Kept for your next request") in chat.say("", "late.csv")
    assert chat.files("sum") == (["late.csv"] if joins else [])
    chat.say("@writer next")
    assert chat.files("next") == ([] if joins else ["late.csv"])


def test_files_stay_behind_a_request_that_waits(chat, model, board):
    chat.say("a first turn")
    chat.store("sum them")
    chat.store("", "a.csv")
    chat.drain()
    board.cancel([chat.card("a first turn").id])
    chat.drain()
    assert chat.files("sum them") == ["a.csv"]


def test_files_follow_no_card_that_has_ended_or_was_only_steered(chat, board):
    chat.say("@writer done")
    board.complete(chat.card("done").id, summary="Done")
    assert "Kept" in chat.say("", "a.csv")
    stop = chat.stopped("audit", BlockKind.QUESTION)
    chat.say(f"/kanban retry {stop.task_id}")
    assert "Kept" in chat.say("", "b.csv")


def test_an_album_is_one_message(chat, monkeypatch):
    monkeypatch.setattr(waiting_files, "_ALBUM_SECONDS", 1000)
    chat.store("", "1.jpg", album="a")
    assert chat.drain()
    chat.store("@writer compare", "2.jpg", album="a")
    monkeypatch.setattr(waiting_files, "_ALBUM_SECONDS", 0)
    chat.drain()
    assert chat.files("compare") == ["1.jpg", "2.jpg"]
    with chat.board.read() as tx:
        assert len(notices.latest_for(tx, HERE, 5)) == 1


def test_an_album_that_a_restart_cut_in_two_waits_for_its_rest(chat, board, monkeypatch):
    def hear(name, text="", **fields):
        part = Incoming(HERE, name, "7", "Ada", text, files=(ChatFile(name, name),), album="a", **fields)
        stored_messages.store(board, part)

    monkeypatch.setattr(waiting_files, "_ALBUM_SECONDS", 0)
    hear("1.jpg", "@writer compare")
    assert handling.drain(board, HERE, chat, is_connected=False)
    hear("2.jpg", is_overheard=True)
    chat.drain()
    assert chat.files("compare") == ["1.jpg", "2.jpg"]


def test_a_file_in_reply_goes_to_that_card_and_answers_its_question(chat, board):
    question = chat.stopped("audit", BlockKind.QUESTION)
    assert "Answered" in chat.say("", "ledger.csv", quoting=question)
    assert chat.card("audit").status == "ready"
    board.complete(chat.card("audit").id, summary="Audited")
    result = chat.latest()
    assert "Attached to" in chat.say("", "late.csv", quoting=result)
    chat.say("@writer again", "new.csv", quoting=result)
    assert chat.files("audit") == ["ledger.csv", "late.csv"]
    assert (chat.files("again"), chat.card("again").tenant) == (["new.csv"], "acme")


def test_a_choice_on_another_tenants_card_takes_no_waiting_file(chat):
    stop = chat.stopped("audit", BlockKind.TREE_LIMIT)
    chat.say("", "globex.csv")
    assert "Cancelled" in chat.say("cancel", quoting=stop)
    chat.say("/kanban create sum --tenant globex")
    assert chat.board.attachments(stop.task_id) == []
    assert chat.files("sum") == ["globex.csv"]


def test_nothing_starts_without_a_file_that_cannot_be_had(chat, board):
    chat.content["gone.pdf"] = Undeliverable("It is gone.")
    reply = chat.say("@writer sum", "a.csv", "gone.pdf")
    assert "Not taken: gone.pdf. It is gone.\nSo nothing was done." in reply
    assert board.list() == []
    chat.say("@writer sum")
    assert chat.files("sum") == ["a.csv"]


def test_a_failing_download_is_tried_again_and_then_given_up(chat, monkeypatch):
    monkeypatch.setattr(downloads, "_LONGEST_PAUSE", 0)
    chat.content["a.csv"] = ChatError("The platform is down.")
    assert chat.say("", "a.csv") == "Not taken: a.csv. The platform is down."
    assert chat.downloads == downloads.ATTEMPTS


def test_files_past_the_limit_are_named_and_not_downloaded(chat):
    reply = chat.say("", *(f"{number}.csv" for number in range(22)))
    assert "Not taken: 20.csv, 21.csv. A card takes at most 20" in reply
    assert chat.downloads == 20


def test_files_wait_an_hour_and_leave_no_copy(chat, board, monkeypatch):
    chat.say("", "old.csv", sent_at=1000)
    assert "over an hour before this: old.csv" in chat.say("@writer sum", sent_at=4601)
    assert chat.files("sum") == chat.copies() == []
    chat.say("", "unused.csv")
    waiting_files.forget_stale(board)
    assert chat.copies() == ["unused.csv"]
    monkeypatch.setattr(waiting_files, "WAIT_SECONDS", -1)
    waiting_files.forget_stale(board)
    assert chat.copies() == []


def test_a_purge_leaves_no_name_or_byte_of_a_cards_files(chat, board):
    chat.say("", "zebra-ledger.csv")
    chat.say("/kanban create sum --tenant acme", "zebra-brief.txt")
    card = chat.card("sum").id
    chat.say(f"/kanban show {card}", "zebra-notes.txt")
    board.cancel([card])
    board.purge([card], yes=True)
    left = [path for path in board.home.path.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    assert [path for path in left if b"zebra" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\ada\\报告.docx", "报告.docx"),
        ("..", "file"),
        ("", "file"),
        (".env", "env"),
        ("-rf.txt", "rf.txt"),
        ("a\nb\u202efdp.exe", "a_b_fdp.exe"),
        ("长" * 300 + ".pdf", "长" * 50 + ".pdf"),
    ],
)
def test_a_name_is_made_safe(name, safe):
    assert uploads.with_safe_name(ChatFile("1", name), str).name == safe


def test_a_voice_note_becomes_the_words_and_is_shown_back(voice, chat):
    chat.content["voice.ogg"] = spoken("Please write a short report about the weather.")
    chat.say("", "a.csv")
    assert "short report" in chat.say("@writer", "voice.ogg").partition("I heard: ")[2]
    (card,) = chat.board.list()
    assert "short report" in card.title
    assert [Path(file.path).name for file in chat.board.attachments(card.id)] == ["a.csv", "voice.ogg"]
    assert "faster_whisper" not in sys.modules


@pytest.mark.parametrize("words", ["cancel", "Continue.", "继续", "/kanban cancel {card}"])
def test_a_transcript_makes_no_choice(chat, monkeypatch, words):
    stop = chat.stopped("audit", BlockKind.TREE_LIMIT)
    monkeypatch.setattr(speech, "transcribe", lambda *_: words.format(card=stop.task_id))
    assert "still waits for a choice" in chat.say("", "voice.ogg", quoting=stop)
    assert chat.card("audit").status == "blocked"


def test_without_the_extra_the_sender_and_doctor_say_what_to_install(chat, board, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    assert 'pip install ".[voice]"' in chat.say("", "voice.ogg")
    chat.say("@writer listen")
    assert chat.files("listen") == ["voice.ogg"]
    board.config_set("TELEGRAM_BOT_TOKEN", "1:a-made-up-token")
    (finding,) = voice_check.check(board)
    assert 'pip install ".[voice]"' in str(finding)
