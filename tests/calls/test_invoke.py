import json

import pytest

from crewboard import Board
from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls import registry
from crewboard.calls.verb import Permission
from crewboard.domain.errors import Conflict, Forbidden, NotFound, StorageError, TooLarge
from crewboard.domain.serialization import plain
from crewboard.mcp import editor

KEY = "sk-0123456789abcdef"


def through(board, surface, name="ana"):
    return board.on(board.board, Actor.person(surface, name))


def latest(board):
    entry = board.audit()[-1]
    return entry.actor, entry.surface, entry.verb, entry.outcome, entry.subject


@pytest.fixture
def declare(monkeypatch):
    monkeypatch.setattr(registry, "VERBS", {})
    return registry.verb("try", permission=Permission.WORK, section=None)


def test_a_change_is_recorded_with_its_actor_surface_and_time(board):
    with through(board, Surface.HTTP) as ana:
        task = ana.create("Plan the merger", triage=True)
    assert latest(board) == ("ana", "http", "create", "done", task.id)
    assert board.audit()[-1].called_at == task.created_at


def test_a_change_and_its_record_commit_together(board):
    before = board.audit()
    with pytest.raises(Conflict), board.write():
        board.create("Plan the merger", triage=True)
        assert len(board.audit()) == len(before) + 1
        raise Conflict("Roll it back.")
    assert board.audit() == before


def test_reading_and_a_mistake_are_not_recorded(board):
    task = board.create("Plan the merger", triage=True)
    before = board.audit()
    board.list()
    board.show(task.id)
    board.config_list()
    board.purge(task.id)
    with pytest.raises(NotFound):
        board.cancel("t_00000000")
    with pytest.raises(NotFound):
        board.profiles_rm("nobody")
    assert board.audit() == before


def test_a_call_with_several_writes_has_one_entry_which_says_if_it_failed(board, declare):
    @declare
    def twice(session):
        for _ in range(2):
            with session.write():
                pass
        raise StorageError("The disk is full.")

    before = len(board.audit())
    with pytest.raises(StorageError):
        twice(board)
    assert [(one.verb, one.outcome) for one in board.audit()[before:]] == [("try", "failed")]


def test_a_refused_run_is_recorded(board):
    task = board.claim(board.create("Plan the merger").id)
    with Board(run_id=task.current_run_id) as worker, pytest.raises(Forbidden):
        worker.cancel(task.id)
    assert latest(board) == (f"run {task.current_run_id}", "python", "cancel", "refused", task.id)


def test_a_refusal_outlasts_the_transaction_that_it_ends(board):
    with through(board, Surface.CHAT) as ana, pytest.raises(Forbidden, match="host's command line"), ana.write():
        ana.config_set("daily_usd", "5000")
    assert board.settings.daily_usd == 100
    assert latest(board) == ("ana", "chat", "config set", "refused", "")


def test_the_boards_own_processes_cannot_administer(board):
    with board.on(board.board, Actor.board("dispatcher").through(Surface.PYTHON)) as own, pytest.raises(Forbidden):
        own.config_set("daily_usd", "5000")


def test_a_remote_call_has_a_largest_page_and_a_longest_wait(board):
    task = board.create("Plan the merger", triage=True)
    assert len(board.list(limit=5000)) == 1
    with through(board, Surface.HTTP) as ana:
        with pytest.raises(TooLarge, match="1,000"):
            ana.list(limit=5000)
        with pytest.raises(TooLarge, match="60 s"):
            ana.wait(task.id, timeout="2m")


def test_a_setting_is_recorded_with_its_value_and_a_secret_without(board):
    board.config_set("daily_usd", "5000")
    board.config_set("SOME_KEY", KEY)
    board.config_set("SHORT_PIN", "4711")
    board.config_set("search_url", "http://ana:pw@localhost")
    subjects = [one.subject for one in board.audit()[-4:]]
    assert subjects == ["daily_usd = 5000", "SOME_KEY", "SHORT_PIN", "search_url = http://[secret]@localhost"]


def test_administration_is_recorded_and_survives_a_restore(board, tmp_path):
    board.profiles_create("scribe", model="ollama:small")
    board.memory_add("Be brief.", profile="scribe")
    board.boards_create("spare")
    board.boards_rm("spare")
    board.backup(str(tmp_path / "all.tar"))
    board.restore(str(tmp_path / "all.tar"), replace=True)
    with Board() as restored:
        assert [(one.verb, one.subject) for one in restored.audit()[-5:]] == [
            ("profiles create", "scribe"),
            ("memory add", ""),
            ("boards create", "spare"),
            ("boards rm", "spare"),
            ("restore", str(tmp_path / "all.tar")),
        ]


def test_the_record_holds_nothing_that_a_purge_must_erase(board):
    task = board.create("Plan the merger", body="of Acme", tenant="acme", triage=True)
    board.comment(task.id, "Acme agrees")
    board.cancel(task.id)
    board.purge(tenant="acme", yes=True)
    assert latest(board)[2:] == ("purge", "done", "a tenant")
    recorded = json.dumps(plain(board.audit())).lower()
    assert "acme" not in recorded
    assert "merger" not in recorded


def test_a_schedule_is_recorded_as_the_maker_of_its_card_until_that_is_purged(board):
    schedule = board.cron_add("0 9 * * *", "Plan the merger", assignee="writer")
    board.cron_run(schedule.name)
    (task,) = board.list()
    made = [(one.actor, one.surface, one.subject) for one in board.audit() if one.actor_kind == "schedule"]
    assert made == [(task.created_by, "internal", task.id)]
    assert "merger" in task.created_by
    board.cancel(task.id)
    board.purge(task.id, yes=True)
    assert "merger" not in json.dumps(plain(board.audit()))


def test_a_setting_can_be_changed_while_the_record_cannot_be_written(tmp_path, caplog):
    with Board(home=tmp_path / "damaged") as board:
        board.init()
        folder = board.home.database
    for file in folder.iterdir():
        file.write_bytes(b"not a database" * 1000)
    with Board(home=tmp_path / "damaged") as board:
        assert board.config_set("max_workers", "2").value == 2
    assert '"config set" is missing from the audit record' in caplog.text


def test_a_setting_can_be_changed_while_the_server_is_away(postgres, postgres_url, caplog):
    postgres.stop()
    try:
        with Board() as board:
            assert board.config_set("max_workers", "2").value == 2
    finally:
        postgres.start()
    assert '"config set" is missing from the audit record' in caplog.text


def test_broken_settings_can_be_fixed_one_at_a_time(home, caplog):
    home.mkdir()
    (home / "config.toml").write_text('max_workers = "many"\nmax_runs = "few"\n')
    with Board() as board:
        board.config_set("max_workers", "2")
        assert "max_runs must be a whole number" in caplog.text
        board.config_set("max_runs", "3")
        assert (board.settings.max_workers, board.settings.max_runs) == (2, 3)
        assert latest(board)[-1] == "max_runs = 3"


def test_an_editor_that_asks_for_too_much_is_recorded(board):
    create = next(offer for offer in editor.OFFERS if offer.name == "kanban_create")
    with through(board, Surface.MCP) as ana, pytest.raises(Forbidden):
        editor.call(create, ana, {"title": "Tidy up", "workspace": "dir:/srv"})
    assert latest(board) == ("ana", "mcp", "create", "refused", "")


def test_a_session_that_would_leave_runs_unfinished_cannot_be_opened():
    with pytest.raises(TypeError, match="abstract"):
        Session(actor=Actor.person(Surface.PYTHON))
