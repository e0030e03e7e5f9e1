import asyncio
import socket

import httpx2
import pytest

from crewboard.network import http
from tests.support.proxies import PASSWORD, RealProxy, named
from tests.support.site import Reply, Site


@pytest.fixture
def site():
    with Site() as served:
        served.routes["/"] = Reply("Hello")
        yield served


def get(url, **variables):
    """The reply's text, and whether its socket was kept alive."""

    async def ask():
        async with http.client(variables) as client, client.stream("GET", url) as response:
            connection = response.extensions["network_stream"].get_extra_info("socket")
            kept = connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            return (await response.aread()).decode(), bool(kept)

    return asyncio.run(ask())


def test_a_request_goes_through_the_proxy_and_is_kept_alive(real_proxy, site):
    assert get(named(site.url), all_proxy=real_proxy.url) == ("Hello", True)
    assert f"model.test:{site.port}" in real_proxy.log


def test_loopback_goes_direct_whatever_the_variables_hold(site):
    assert get(site.url, all_proxy="socks4://nonsense", http_proxy="::") == ("Hello", True)


def test_a_password_may_hold_any_character(site, tmp_path):
    with RealProxy("socks", tmp_path / "proxy", "p@ss/w#rd:") as proxy:
        for url in (proxy.url, f"socks://ada:p@ss/w#rd:@127.0.0.1:{proxy.port}"):
            assert get(named(site.url), ALL_PROXY=url)[0] == "Hello"


def test_a_refusal_names_the_proxy_and_not_its_password(real_proxy, site):
    with pytest.raises(httpx2.ProxyError, match=rf"127.0.0.1:{real_proxy.port} \(all_proxy\)") as raised:
        get("https://model.test:1", all_proxy=real_proxy.url.replace(PASSWORD, "wrong-word"))
    assert "wrong-word" not in str(raised.value)


@pytest.mark.parametrize("real_proxy", ["http"], indirect=True)
def test_an_http_proxy_that_is_named_as_socks_is_given_up(real_proxy, site, monkeypatch):
    monkeypatch.setattr(http, "SOCKS_SECONDS", 0.1)
    with pytest.raises(httpx2.ProxyError, match=r"socks5h://.* TimeoutError"):
        get(named(site.url), all_proxy=real_proxy.url.replace("http", "socks5"))
