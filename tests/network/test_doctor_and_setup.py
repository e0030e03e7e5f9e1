import io

import pytest

from crewboard.cli import doctor, setup_wizard
from tests.support.model import say
from tests.support.proxies import PASSWORD, named


@pytest.mark.parametrize("real_proxy", ["socks"], indirect=True)
def test_doctor_shows_each_route_and_probes_by_it(board, model, real_proxy):
    board.config_set("ALL_PROXY", real_proxy.url)
    board.config_set("NO_PROXY", "telegram.org")
    board.config_set("TELEGRAM_BOT_TOKEN", "123:abc")
    board.config_set("base_url", named(model.url))
    board.profiles_create("writer")
    model.script = lambda _: say("Hello")
    report = str(doctor.examine(board, probe=True))
    assert f"Through the proxy socks5h://127.0.0.1:{real_proxy.port} (ALL_PROXY): model (model.test), search" in report
    assert "Direct: telegram (api.telegram.org)." in report
    assert "answered a request" in report
    assert "search_engine tavily" in report  # the proxy resolves no search engine's name
    assert PASSWORD not in report


def test_doctor_names_a_malformed_proxy_without_its_password(board):
    board.config_set("HTTPS_PROXY", f"ada:{PASSWORD}@proxy.test:port")
    report = doctor.examine(board, probe=False)
    assert not report.ok
    assert "network: HTTPS_PROXY has no valid host and port" in str(report)
    assert PASSWORD not in str(report) + board.current.mask(f"It is {PASSWORD}.")


@pytest.mark.parametrize("real_proxy", ["socks"], indirect=True)
def test_setup_reaches_the_model_through_the_proxy_in_env_file(board, model, real_proxy, monkeypatch):
    board.config_set("ALL_PROXY", real_proxy.url)
    model.script = lambda _: say("Hello")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    assert "answered" in setup_wizard.run(board, "scripted", named(model.url))
    assert "model.test" in real_proxy.log
