"""People get in by a token or an invitation, and are out as soon as that ends."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from crewboard import CrewboardError
from tests.support.cli import until


def client(dashboard, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=dashboard.url, headers=headers, trust_env=False, timeout=60)


def signed_in(dashboard, board, name):
    browser = client(dashboard)
    assert browser.post(board.users_invite(name).link).status_code == 303
    return browser


def status(caller):
    return caller.get("/api/list").status_code


def recorded(board, verb):
    return [(one.actor, one.outcome) for one in board.audit() if one.verb == verb]


def test_token_acts_as_its_person_and_no_further_than_it_was_made_for(dashboard, board, kanban):
    board.users_add("mia", access="member")
    whole = kanban.json("tokens", "create", "--user", "Mia")["token"]
    narrow = board.tokens_create("ci", user="mia", only=["create"]).token
    with client(dashboard, whole) as mia, client(dashboard, narrow) as ci:
        card = ci.post("/api/create", json={"title": "Red build"}).json()["id"]
        assert ci.post("/api/upload/create", files={"arguments": (None, '{"title": "Log"}')}).status_code == 200
        ci.get(f"/?token={dashboard.token}")  # the owner's cookie does not widen the token that it comes with
        assert [ci.get(path).status_code for path in ("/api/list", "/", f"/api/show?task_id={card}")] == [403] * 3
        assert ci.post("/api/cancel", json={"task_ids": [card]}).status_code == 403
        assert status(mia) == 200
        assert recorded(board, "create") == [("mia", "done")] * 2

        board.tokens_rm("CI")
        assert [status(ci), status(ci), status(mia)] == [401, 401, 200]
    assert recorded(board, "sign-in")[1:] == [("mia", "refused")]
    assert [(one.name, bool(one.used_at)) for one in board.tokens_list()] == [("mia-1", True)]
    stored = b"".join(file.read_bytes() for file in board.home.path.rglob("*") if file.is_file())
    assert whole.encode() not in stored
    assert narrow.encode() not in stored


def test_mistakes_in_making_a_token_are_named(board):
    board.users_add("mia", access="reviewer")
    board.tokens_create("ci", user="mia")
    for options, words in [
        ({"name": "ci"}, "already a token"),
        ({"user": "mya"}, "no person"),
        ({"access": "admin"}, "more than its person"),
        ({"only": ["creat"]}, "no command"),
        ({"only": [""]}, "no command"),
        ({"expires": "0"}, "from 1s"),
    ]:
        with pytest.raises(CrewboardError, match=words):
            board.tokens_create(**{"user": "mia", **options})


def test_invitation_outlasts_previews_works_once_and_expires(dashboard, board):
    board.users_add("mia", access="viewer")
    replaced, link = board.users_invite("mia").link, board.users_invite("mia").link
    with client(dashboard) as preview:
        preview.head(link)
        assert "Sign in as mia" in preview.get(link).text
        assert (status(preview), preview.get(replaced).status_code) == (401, 401)
        assert preview.post(link, headers={"Origin": "http://other.test"}).status_code == 403
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: httpx2.post(link, trust_env=False, timeout=60), range(4)))
    assert sorted(one.status_code for one in answers) == [303, 401, 401, 401]
    assert [one.user for one in board.sessions_list()] == ["mia"]

    brief = board.users_invite("mia", expires="1s").link
    token = board.tokens_create(user="mia", expires="1s").token
    with client(dashboard, token) as late, client(dashboard, link.rpartition("/")[2]) as misplaced:
        until(lambda: status(late) == 401)
        assert late.post(brief).status_code == 401
        assert status(misplaced) == 401
    assert not re.search("kanban_", str(board.audit()))


def test_sessions_end_one_at_a_time_by_signing_out_and_by_age(dashboard, board):
    board.users_add("mia", access="viewer")
    laptop, phone, tablet = (signed_in(dashboard, board, "mia") for _ in range(3))
    board.sessions_rm(board.sessions_list(user="mia")[0].id)
    assert [status(one) for one in (laptop, phone, tablet)] == [401, 200, 200]

    copied = dict(phone.cookies)
    assert "signed out" in phone.post("/sign-out").text
    phone.cookies.update(copied)
    assert [status(phone), status(tablet)] == [401, 200]
    assert recorded(board, "sign-out") == [("mia", "done")]

    [left] = board.sessions_list()
    assert left.expires_at - left.created_at == pytest.approx(30 * 86400, abs=60)
    with board.home_write() as tx:
        tx.rows("UPDATE credentials SET expires_at = ?", tx.now - 1)
    assert (status(tablet), board.sessions_list()) == (401, [])
    for browser in (laptop, phone, tablet):
        browser.close()


def test_open_socket_is_sent_nothing_after_its_access_changes(dashboard, board):
    changes = {
        "mia": lambda: board.tokens_rm("mia-1"),
        "bob": lambda: board.users_edit("bob", tenant=["acme"]),
        "eve": lambda: (board.users_rm("eve"), board.users_add("eve", access="member")),
    }
    for name, change in changes.items():
        board.users_add(name, access="member")
        headers = {"Authorization": f"Bearer {board.tokens_create(user=name).token}"}
        with connect(f"ws://127.0.0.1:{dashboard.port}/ws", additional_headers=headers, proxy=None) as feed:
            feed.recv(30)
            change()
            board.create("Made afterwards")
            with pytest.raises(ConnectionClosed) as closed:
                while True:
                    assert '"events":[]' in feed.recv(30)
        assert closed.value.rcvd.code == 1008
    assert [one.user for one in board.tokens_list()] == ["bob"]
