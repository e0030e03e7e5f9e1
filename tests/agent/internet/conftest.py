import socket

import pytest

from tests.support.site import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Only these names resolve, so nothing can leave the machine. The fixture is the list of look-ups."""
    real, asked = socket.getaddrinfo, []

    def lookup(host, *rest, **options):
        asked.append(host := host.decode() if isinstance(host, bytes) else host)
        if host not in ("127.0.0.1", "localhost", "wiki.test"):
            raise socket.gaierror("unknown")
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    return asked


@pytest.fixture
def forbidden():
    with Site() as served:
        yield served


@pytest.fixture
def site(agent, home):
    with Site() as served:
        (home / "profiles/writer/profile.toml").write_text(
            f'toolsets = ["web", "browser"]\nallow_hosts = ["{served.host}", "wiki.test"]'
        )
        yield served
