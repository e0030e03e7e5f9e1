import pytest

from crewboard.domain.errors import Invalid
from crewboard.network import proxies


@pytest.mark.parametrize(
    ("variables", "address"),
    [
        ({}, None),
        ({"http_proxy": "http://p:1"}, None),
        ({"HTTPS_PROXY": " p:7890 "}, "http://p:7890"),
        ({"https_proxy": "HTTP://p:1/", "HTTPS_PROXY": "q:2", "all_proxy": "r:3"}, "http://p:1"),
        ({"https_proxy": "", "ALL_PROXY": "socks://p:1"}, "socks5h://p:1"),
        ({"all_proxy": "socks5://ada:secret@[::1]"}, "socks5h://[::1]:1080"),
        ({"all_proxy": "socks5h://p:1"}, "socks5h://p:1"),
    ],
)
def test_the_proxy_is_read_as_people_write_it(variables, address):
    for url in ("https://example.test/a", "wss://example.test"):
        proxy = proxies.for_url(url, variables)
        assert (proxy and proxy.address) == address


@pytest.mark.parametrize(
    ("host", "listed", "direct"),
    [
        *((host, "", True) for host in ("LocalHost.", "a.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]")),
        ("0.0.0.0:11434", "", True),
        ("a.test", "*", True),
        *(("api.a.test", entry, True) for entry in ("a.test", ".a.test", "*.A.test", "b.test, a.test:80")),
        ("nota.test", "a.test", False),
        ("a.test:81", "a.test:80", False),
        ("10.1.2.3", "::1,10.0.0.0/8", True),
        ("10.1.2.3:81", "10.1.2.3:81", True),
        ("[fd00::1]", "fd00::/8", True),
        ("11.1.2.3", "10.0.0.0/8,[,.", False),
    ],
)
def test_loopback_and_what_no_proxy_lists_go_direct(host, listed, direct):
    assert (proxies.for_url(f"http://{host}/", {"all_proxy": "p:1", "NO_PROXY": listed}) is None) == direct


@pytest.mark.parametrize(
    "value",
    ["ftp://ada:hunter2@p:1", "http://ada:hunter2", "ada:hunter2@p:99999", "http://ada:hunter2@", "hunter2", "p：1"],
)
def test_a_malformed_value_is_refused_without_its_password(value):
    with pytest.raises(Invalid, match=r"all_proxy .* Write it like") as raised:
        proxies.for_url("https://a.test", {"all_proxy": value})
    assert "hunter2" not in str(raised.value)
