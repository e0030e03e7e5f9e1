"""The address rule behind real proxies and fake-IP DNS. Every server is the test's own, on loopback."""

import asyncio
import socket
import ssl
import subprocess
from ipaddress import ip_network

import pytest

from crewboard.agent.internet import pages
from crewboard.domain.errors import CrewboardError, Forbidden
from crewboard.network import addresses, tunnels
from tests.support import needs
from tests.support.model import call
from tests.support.site import Site, redirect

PROXY = {"all_proxy": "socks5://proxy.test:1"}
PUBLIC = "93.184.216.34"
FAKE = "198.19.0.7"


def decide(monkeypatch, host, port, answers, variables=PROXY, allowed=()):
    """Where the rule would connect, as (host, through the proxy, only TLS). Nothing is looked up or connected to."""

    def lookup(*_, **__):
        if not answers:
            raise socket.gaierror("unknown")
        return [(0, 0, 0, "", (answer, port)) for answer in answers]

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    targets = asyncio.run(addresses.resolve(host, port, list(allowed), variables))
    return [(target.host, bool(target.proxy), target.needs_tls) for target in targets]


@pytest.mark.parametrize(
    ("port", "answers", "variables", "allowed", "target"),
    [
        (80, [PUBLIC], PROXY, [], (PUBLIC, True, False)),
        (443, [PUBLIC], PROXY, [], ("a.test", True, True)),
        (443, ["10.0.0.1", PUBLIC], PROXY, [], (PUBLIC, True, False)),
        (443, [PUBLIC], PROXY | {"no_proxy": "a.test"}, [], (PUBLIC, False, False)),
        (443, [], PROXY, [], ("a.test", True, True)),
        (443, ["fc00::7", FAKE], PROXY, [], ("a.test", True, True)),
        (443, ["fc00::7", FAKE], {}, [], (FAKE, False, True)),
        (80, [FAKE], {}, ["198.18.0.0/15"], (FAKE, False, False)),
        (8080, [], PROXY, ["a.test"], ("a.test", True, False)),
        (80, ["127.0.0.1"], PROXY, ["a.test"], ("127.0.0.1", False, False)),
    ],
)
def test_a_connection_goes_to_a_checked_address_or_carries_only_tls(
    monkeypatch, port, answers, variables, allowed, target
):
    assert decide(monkeypatch, "a.test", port, answers, variables, allowed) == [target]


@pytest.mark.parametrize("variables", [PROXY, {}])
@pytest.mark.parametrize(
    ("host", "port", "answers"),
    [
        *((host, 443, [FAKE]) for host in (FAKE, "3323133959", "0xc6.19.0.7", "localhost", "a.localhost")),
        *((host, 443, [FAKE]) for host in ("router", "NAS.local.", "db.internal", "a.home.arpa")),
        ("10.0.0.1", 443, ["10.0.0.1"]),
        ("a.test", 443, ["10.0.0.1"]),
        ("a.test", 443, [FAKE, "10.0.0.1"]),
        ("a.test", 80, [FAKE]),
        ("a.test", 8443, [FAKE]),
    ],
)
def test_what_is_or_may_be_private_is_refused(monkeypatch, host, port, answers, variables):
    with pytest.raises(Forbidden):
        decide(monkeypatch, host, port, answers, variables)


@pytest.mark.parametrize("host", ["router", "nas.lan", "0x7f.1", "10.0.0.1.", "a.test:22\r\nb.test"])
def test_a_local_or_odd_name_is_not_left_to_the_proxy(monkeypatch, host):
    with pytest.raises(Forbidden, match="private address"):
        decide(monkeypatch, host, 443, [])


@pytest.fixture
def public(tmp_path, monkeypatch):
    """https://site.test, on a port that stands for 443."""
    pem = tmp_path / "site.pem"
    key = tmp_path / "site.key"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test"
    options += " -addext subjectAltName=DNS:site.test"
    subprocess.run([needs.program("openssl", "openssl"), *options.split(), "-out", pem, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with Site() as served:
        served.secure(context)
        served.page("/", "News", "Public knowledge.")
        monkeypatch.setattr(addresses, "TLS_PORT", served.port)
        yield served


@pytest.fixture
def dialled(monkeypatch):
    """Each host and port that the guard connects to, or asks a proxy for."""
    real = tunnels.open_streams
    seen = []

    def open_streams(host, port, proxy):
        seen.append((host, port))
        return real(host, port, proxy)

    monkeypatch.setattr(tunnels, "open_streams", open_streams)
    return seen


def read(url, variables):
    try:
        return asyncio.run(pages.read(url, [], variables)).text
    except CrewboardError as error:
        return str(error)


def test_a_page_loads_through_a_proxy_and_nothing_private_is_connected_to(real_proxy, public, forbidden, dialled):
    variables = {"all_proxy": real_proxy.url}
    assert "Public knowledge." in read("http://site.test/", variables)
    refused = [forbidden.url, *(f"http://{name}:{forbidden.port}" for name in ("localhost", "wiki.test", "other.test"))]
    refused.append(f"http://other.test:{public.port}")
    for url in refused:
        public.routes["/away"] = redirect(url)
        assert "allow_hosts" in read(url, variables)
        assert "allow_hosts" in read(f"https://site.test:{public.port}/away", variables)
    assert set(dialled) == {("site.test", public.port)}
    assert forbidden.requests == []


def test_a_name_that_the_proxy_resolves_to_another_server_gets_no_request(real_proxy, public):
    assert "certificate" in read(f"https://other.test:{public.port}/", {"all_proxy": real_proxy.url})
    assert public.requests == []


def test_a_page_loads_under_fake_ip_dns_with_no_proxy_variable(public, forbidden, dialled, monkeypatch):
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: real("127.0.0.1", *rest, **options))
    monkeypatch.setattr(addresses, "FAKE_IPS", ip_network("127.0.0.1/32"))  # as the tunnel device would carry it
    assert "Public knowledge." in read(f"https://site.test:{public.port}/", {})
    for url in (f"https://{public.host}", f"https://localhost:{public.port}", f"http://other.test:{forbidden.port}"):
        assert "allow_hosts" in read(url, {})
    assert dialled == [("127.0.0.1", public.port)]


def test_the_browser_takes_the_proxy_and_keeps_the_rule(agent, home, real_proxy, forbidden, dialled):
    needs.program("chromium", "chromium")
    with Site() as site:
        site.page("/", "News", "Allowed knowledge.")
        site.routes["/away"] = redirect(f"http://other.test:{forbidden.port}/")
        (home / "profiles/writer/profile.toml").write_text('toolsets = ["browser"]\nallow_hosts = ["site.test"]')
        (home / ".env").write_text(f"ALL_PROXY={real_proxy.url}")
        visits = [call("browser_open", url=f"http://site.test:{site.port}{path}") for path in ("/", "/away")]
        agent.run(*visits, call("kanban_complete", summary="ok"))
    seen = "".join(result for request in agent.model.requests for result in request.results)
    assert "Allowed knowledge." in seen
    assert "Blocked: Only the proxy knows the address of other.test" in seen
    assert forbidden.requests == []
    assert ("other.test", forbidden.port) not in dialled
