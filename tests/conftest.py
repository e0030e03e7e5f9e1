import gc
import os
import signal

import pytest

from crewboard import Board
from tests.support import needs
from tests.support.cli import Kanban
from tests.support.git import repository
from tests.support.model import ScriptedModel

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the hundreds of commands would compile its source

# A background job ignores SIGINT, and nohup SIGHUP. Commands would inherit that, but they inherit no handler.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, as many tests wait for other processes."""
    return os.cpu_count() + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector off what the tests import. That is a great many objects, and they all stay."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and sees none of the developer's settings, keys or proxies."""
    for name in list(os.environ):
        if name.upper().startswith(("KANBAN_", "AWS_")) or name.upper().endswith(("_API_KEY", "_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KANBAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USER", "ada")
    monkeypatch.setenv("DDGS_PROXY", "http://127.0.0.1:0")  # no such port can exist, so a real search goes nowhere
    return tmp_path / "home"


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


@pytest.fixture
def kanban(home):
    command = Kanban()
    yield command
    command.close()


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """An environment into which pip has installed the wheel. One serves each test process."""
    from tests.support.installed import install, wheel

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        return install(wheel, tmp_path_factory.mktemp("installed"))


@pytest.fixture
def voice(home, monkeypatch):
    """Transcribe with a real model, the smallest."""
    from tests.support import speech

    monkeypatch.setenv("KANBAN_VOICE_MODEL", str(speech.model_folder()))


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    """One server for each test process. A test may `stop` and `start` it."""
    from tests.support.postgres import Postgres

    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def s3():
    from tests.support.s3 import S3

    server = S3()
    yield server
    server.close()


@pytest.fixture(params=["socks", "http"])
def real_proxy(request, tmp_path):
    """microsocks, then tinyproxy. Each asks for a password."""
    from tests.support.proxies import RealProxy

    with RealProxy(request.param, tmp_path / "real-proxy") as proxy:
        yield proxy


@pytest.fixture
def postgres_url(postgres, home, monkeypatch):
    """Keep this test's boards in a fresh PostgreSQL database."""
    name = f"test_{os.urandom(6).hex()}"
    postgres.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("KANBAN_DATABASE_URL", postgres.url(name))
    yield postgres.url(name)
    postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Run the test on each kind of database. Ask for it before any fixture that opens a board."""
    if request.param == "postgres":
        request.getfixturevalue("postgres_url")
    return request.param


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return needs.fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return needs.fail_if_skipped_in_ci((yield))


@pytest.fixture
def model(board):
    """A scripted model that is the home's default. Set `model.script` to say how it answers."""
    with ScriptedModel() as scripted:
        board.config_set("base_url", scripted.url)
        board.config_set("model", "scripted")
        yield scripted
