"""People, their tokens and the audit record: across a restore, across hosts, and on the dashboard."""

from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from crewboard import Board, CrewboardError
from crewboard.access import sign_in
from crewboard.services.chat import accounts
from tests.support.dashboard import Dashboard
from tests.web.test_sign_in import client, signed_in, status


def works(board, token):
    return sign_in.by_token(board, token).is_admitted


def test_restore_keeps_people_and_the_record_and_revives_nothing_that_was_revoked(database, tmp_path):
    archive = str(tmp_path / "crew.tar.gz")
    with Board() as board:
        for name in ("mia", "bob"):
            board.users_add(name, access="member", tenant=["acme"])
        kept, revoked, removed = (board.tokens_create(user=name).token for name in ("mia", "mia", "bob"))
        board.users_link("bob", "telegram:7")
        invitation = board.users_invite("mia").link.rpartition("/")[2]
        board.create("A card")
        people, record = board.users_list(), board.audit()
        board.backup(archive)
        board.tokens_rm("mia-2")
        board.users_rm("bob")
        board.users_link("mia", "telegram:8")
        people[1] = board.users_edit("mia", access="viewer", tenant=["bolt"], daily_usd=1)
        board.users_add("cy", access="admin")
        said = str(board.restore(archive, replace=True))
        assert "have now: mia (viewer)." in said and "had then: bob (member)." in said and "again: cy (admin)." in said
        for _ in range(2):
            board.restore(archive, replace=True)
            assert [works(board, token) for token in (kept, revoked, removed)] == [True, False, False]
        assert (board.users_list(), board.users_accounts()) == (people, [])
        board.config_set("TELEGRAM_ALLOWED_USERS", "7,8,9")
        assert accounts.allowed(board, "telegram") == ["9"]
        assert board.audit()[: len(record)] == record
        assert not sign_in.by_invite(board, invitation).is_admitted


def test_new_home_takes_the_people_and_one_that_has_its_own_is_not_overwritten(board, tmp_path):
    archive = str(tmp_path / "crew.tar.gz")
    board.users_add("mia", access="member")
    token = board.tokens_create(user="mia").token
    board.backup(archive)
    with Board(home=tmp_path / "new") as new:
        assert "kanban tokens" in str(new.restore(archive))
        assert works(new, token)
        with pytest.raises(CrewboardError, match="already has people"):
            new.restore(archive)


def test_people_and_the_record_hold_across_hosts(postgres_url, kanban, tmp_path):
    variables = {"KANBAN_HOME": str(tmp_path / "second"), "KANBAN_DATABASE_URL": postgres_url, "KANBAN_HOST": "second"}
    second = Dashboard(SimpleNamespace(start=partial(kanban.start, env=variables)))
    with Board() as first, second.http:
        first.users_add("mia", access="member")
        token = first.tokens_create("ci", user="mia").token
        headers = {"Authorization": f"Bearer {token}"}
        with (
            client(second, token) as ci,
            client(second) as browser,
            connect(f"ws://127.0.0.1:{second.port}/ws", additional_headers=headers, proxy=None) as feed,
        ):
            browser.post(first.users_invite("mia", url=second.url).link)
            card = ci.post("/api/create", json={"title": "From afar"}).json()["id"]
            assert [(one.actor, one.surface) for one in first.audit(card=card, since="1h")] == [("mia", "http")]
            first.tokens_rm("ci")
            assert [status(ci), status(browser)] == [401, 200]
            with pytest.raises(ConnectionClosed):
                while True:
                    feed.recv(30)
            first.users_rm("mia")
            assert status(browser) == 401
        assert [one.outcome for one in first.audit(user="MIA") if one.verb == "sign-in"] == ["done", *["refused"] * 2]


def test_audit_is_filtered_by_person_card_and_time(dashboard, board):
    board.users_add("mia", access="member")
    early = board.create("Early")
    with closing(signed_in(dashboard, board, "mia")) as mia:
        between = str(board.audit()[-1].called_at)
        mia.post("/api/comment", json={"task_id": early.id, "body": "Seen"}).raise_for_status()
        mia.post("/api/create", json={"title": "Late"})

    def verbs(**filters):
        return [one.verb for one in board.audit(**filters)]

    assert verbs(user="Mia") == ["sign-in", "comment", "create"]
    assert verbs(card=early.id[:7]) == ["create", "comment"]
    assert verbs(card=early.id, since=between) == ["comment"]
    assert verbs(card=early.id, until=between) == ["create"]
    assert "mia: access = member" in [one.subject for one in board.audit()]
    assert verbs(until="1d") == []
    assert verbs(since="2020-01-01") == verbs()


def test_person_signs_in_reads_the_record_and_signs_out_in_a_browser(dashboard, board, page):
    board.users_add("mia", access="admin")
    board.config_set("OPENAI_API_KEY", "a-key-that-is-secret")
    page.goto(board.users_invite("mia").link)
    page.get_by_role("button", name="Sign in as mia").click()
    page.get_by_text("Manage").click()
    page.get_by_role("link", name="Audit").click()
    page.get_by_role("cell", name="OPENAI_API_KEY").wait_for()
    assert "a-key-that-is-secret" not in page.content()
    page.get_by_label("Person").fill("mia")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**user=mia*")
    assert page.locator("tbody td:nth-child(5)").all_inner_texts() == ["sign-in"]
    page.get_by_text("Manage").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_text("You are signed out").wait_for()
    assert board.sessions_list() == []


def test_doctor_speaks_of_people_only_where_there_are_some(board, kanban):
    assert "people:" not in kanban.run("doctor").stdout
    board.users_add("mia", access="viewer")
    assert "no way to get in: mia" in kanban.run("doctor").stdout
