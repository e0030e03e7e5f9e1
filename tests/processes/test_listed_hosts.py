import ensurepip
import os
import socket
import sys
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from crewboard.processes import sandbox
from crewboard.processes.sandbox import back_ends, unprivileged
from crewboard.processes.sandbox.listed_hosts import limited
from tests.support import needs
from tests.support.git import git
from tests.support.hosts import serving
from tests.support.proxies import PASSWORD, RealProxy

_search_once = cache(unprivileged.private_below)


@pytest.fixture
def site(tmp_path):
    with serving(tmp_path / "site") as server:
        yield server


@pytest.fixture(params=["chosen", "landlock"])
def reaching(request, tmp_path, home, monkeypatch):
    monkeypatch.setattr(unprivileged, "private_below", _search_once)
    if request.param == "landlock":
        if sys.platform != "linux":
            pytest.skip("Only Linux has Landlock.")
        from crewboard.processes.sandbox import landlock

        monkeypatch.setattr(back_ends, "in_use", lambda: landlock)
    needs.program("curl", "curl")
    for folder in (home / "work", tmp_path / "temporary"):
        folder.mkdir(parents=True)
    with ExitStack() as stack:

        def make(*hosts, private=(), **variables):
            environment = {"PATH": os.environ["PATH"], **variables}
            box = sandbox.Sandbox(home / "work", tmp_path / "temporary", environment, home, network=True)
            return limited(box, stack, hosts, private, variables)

        yield make


def run(box, command):
    return sandbox.run(box, command, seconds=50)


def test_curl_git_and_pip_reach_a_listed_host(reaching, site, tmp_path, repo):
    git(tmp_path, "clone", "-q", "--bare", str(repo), "site/shop.git")
    git(tmp_path / "site/shop.git", "update-server-info")
    (tmp_path / "site/simple/tiny").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "site/simple/tiny/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    box = reaching(site.place)
    assert run(box, f"curl -sS {site.url}/hello; curl -sS --proxytunnel {site.url}/hello") == (0, "hello\nhello\n")
    assert run(box, f"git clone -q {site.url}/shop.git && git -C shop log --format=%s") == (0, "Start\n")
    (bundled,) = Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl")
    pip = f"PIP_CONFIG_FILE=/dev/null {sys.executable} -S {bundled}/pip download --disable-pip-version-check"
    assert "Successfully downloaded tiny" in run(box, f"{pip} -i {site.url}/simple tiny").output
    assert not box.refused
    assert not any("Proxy-Authorization" in headers for _, headers in site.requests)


def test_other_hosts_are_refused_and_noted_with_no_look_up(reaching, site, tmp_path, monkeypatch):
    box = reaching(site.place)
    looked_up, real = [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: looked_up.append(host) or real("127.0.0.2", *rest))
    with serving(tmp_path / "other") as other:
        output = run(box, f"curl -sS {site.url}/hello {other.url}/a {other.url}/b https://Other.test/").output
    assert output.startswith(f"hello\n{other.place} is not on the list of hosts.")
    assert box.refused == [other.place, "other.test:443"]
    assert not other.requests and "other.test" not in looked_up


def test_there_is_no_way_round_the_proxy(reaching, site):
    box = replace(reaching(site.place), network=True)  # as a set-up asks for
    assert run(box, f"curl -sS --noproxy '*' {site.url}/hello").code == 7
    assert "Use the login" in run(box, f"curl -sS -x 127.0.0.1:{box.proxy_port} {site.url}/hello").output
    assert not site.requests
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        run(box, f"echo hello > /dev/udp/127.0.0.2/{udp.getsockname()[1]}")
        with pytest.raises(BlockingIOError):
            udp.recv(10, socket.MSG_DONTWAIT)


def test_the_proxys_port_is_closed_at_other_addresses(reaching):
    box = reaching("site.test")
    with socket.create_server(("127.0.0.2", box.proxy_port)):
        assert run(box, f"echo > /dev/tcp/127.0.0.2/{box.proxy_port}").code == 1


def test_a_public_name_opens_no_private_address(reaching, site, monkeypatch):
    found = socket.getaddrinfo("127.0.0.2", site.server_port, type=socket.SOCK_STREAM)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
    fetch = f"curl -sS http://files.site.test:{site.server_port}/hello"
    for entry in ("*.site.test", "files.site.test"):
        assert "is a private address" in run(reaching(entry), fetch).output
    assert run(reaching("*.site.test", site.place), fetch).output == "hello\n"
    assert run(reaching("*.site.test", private=["files.site.test"]), fetch).output == "hello\n"


@pytest.mark.parametrize("kind", ["socks", "http"])
def test_the_users_proxy_is_taken_and_its_password_is_not_shown(reaching, tmp_path, monkeypatch, kind):
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: [] if host == "site.test" else real(host, *a, **k))
    with serving(tmp_path / "site", "127.0.0.1") as site, RealProxy(kind, tmp_path / "proxy") as proxy:
        box = reaching("site.test", private=["site.test"], ALL_PROXY=proxy.url)
        assert run(box, f"curl -sS http://site.test:{site.server_port}/hello").output == "hello\n"
        assert PASSWORD not in run(box, "env").output
