"""Each kind of destination, through real proxies that only the home's `.env` names."""

import asyncio

import pytest

from crewboard.agent.internet.search import search
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid
from crewboard.settings import platforms
from crewboard.workspaces import shared_stores
from tests.support.chats.discord import Discord
from tests.support.chats.feishu import Feishu
from tests.support.chats.slack import Slack
from tests.support.chats.telegram import Telegram
from tests.support.proxies import closing_late, named
from tests.support.site import Reply, Site


@pytest.fixture
def variables(board, real_proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", "socks4://left-over")
    monkeypatch.setenv("all_proxy", "socks4://left-over")
    board.config_set("ALL_PROXY", real_proxy.url)
    return board.current.variables


@pytest.mark.parametrize("kind", [Telegram, Feishu, Discord, Slack])
def test_a_chat_listens_and_sends(kind, variables, real_proxy):
    async def converse(connection):
        ready = asyncio.Event()
        listening = asyncio.create_task(connection.listen(lambda _: None, ready.set))
        listening.add_done_callback(lambda _: ready.set())
        await ready.wait()
        assert not listening.done(), listening.result()
        await connection.send(Address(chat.name, chat.private_chat(chat.user)), "Hello", "key")
        listening.cancel()
        await asyncio.wait([listening])
        await connection.close()

    with kind() as chat, closing_late(real_proxy) as proxy:
        chat.url = named(chat.url, "chat.test")
        platform = platforms.find(chat.name)
        given = platform.variables_in(variables | chat.variables | {"ALL_PROXY": proxy})
        asyncio.run(converse(platforms.connector(platform)(given)))
        assert chat.matching("Hello")
    assert "chat.test" in real_proxy.log


def test_a_webhook_is_posted_and_a_search_is_made(variables, board):
    async def post(url):
        hook = platforms.connector(platforms.WEBHOOK)(
            platforms.WEBHOOK.variables_in(variables | {"WEBHOOK_SECRET": "s"})
        )
        await hook.send(Address("webhook", url), "{}", "key")
        await hook.close()

    with Site() as site:
        site.routes["/hook"] = Reply()
        site.page("/alder", "Alder", "Eight dollars.")
        board.config_set("search_engine", "searxng")
        board.config_set("search_url", named(site.url, "search.test"))
        asyncio.run(post(named(site.url, "site.test") + "/hook"))
        assert [hit.title for hit in asyncio.run(search("alder", board.settings, variables))] == ["Alder"]
        assert site.requests[0].body == b"{}"


def test_a_bucket_says_that_it_cannot_use_socks():
    with pytest.raises(Invalid, match="Name an HTTP proxy"):
        shared_stores.at("s3://bucket", {"AWS_ENDPOINT_URL": "http://store.test", "all_proxy": "socks://proxy.test"})


@pytest.mark.parametrize("real_proxy", ["http"], indirect=True)
def test_a_bucket_takes_the_proxy_unless_it_is_on_loopback(real_proxy, monkeypatch, tmp_path):
    keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "ALL_PROXY": real_proxy.url}
    monkeypatch.setenv("http_proxy", real_proxy.url)
    with Site() as site:
        site.routes["/bucket/file"] = Reply("Stored", headers=[("Content-Length", "6")])
        for endpoint in (site.url, named(site.url, "store.test")):
            assert str(site.port) not in real_proxy.log
            store = shared_stores.at("s3://bucket", keys | {"AWS_ENDPOINT_URL": endpoint})
            assert store.get("file", tmp_path / "file")
        assert f"store.test:{site.port}" in real_proxy.log
