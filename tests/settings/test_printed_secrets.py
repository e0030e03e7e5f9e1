"""A declared value that is like a word is masked in what programs print, and left alone in what people write."""

import base64
import json
from urllib.parse import quote

import pytest

from crewboard.settings.env_values import EnvValues
from crewboard.workers.logs import RunLog, Stream
from tests.support.cli import until

DECLARED = {"DB_PASSWORD": "swordfish", "STAGE": "production", "DEBUG": "true", "DSN": "mysql://app:marlin@db/shop"}
PRINTED = {
    "login as admin:swordfish failed": "login as admin:[secret] failed",
    "密码swordfish不对": "密码[secret]不对",
    "two swordfishes": "two swordfishes",
    "STAGE=production": "STAGE=[secret]",
    '{"DEBUG": "true"}': '{"DEBUG": "[secret]"}',
    "production": "[secret]",
    "deployed to production": "deployed to production",
    "true": "true",
    "mysql://app:marlin@replica": "mysql://app:[secret]@replica",
    "swordfish": "[secret]",
}


@pytest.fixture
def mask(board):
    for name, value in DECLARED.items():
        board.config_set(name, value)
    return board.current.mask


def test_a_persons_text_is_left_alone(board, mask):
    card = board.create("Cook swordfish in production", verify="STAGE=production make test")
    assert (card.title, card.verify) == ("Cook swordfish in production", "STAGE=production make test")


def test_a_commands_output_is_masked(mask):
    assert EnvValues().output_mask(mask)("\n".join(PRINTED)).splitlines() == [*PRINTED.values()]


def test_output_that_comes_a_byte_at_a_time_is_masked(mask, tmp_path):
    stream = Stream(RunLog(tmp_path / "log", 10_000, mask), 1000)
    for byte in "\n".join(PRINTED).encode():
        stream.feed(bytes([byte]))
    stream.feed(b"")
    assert (tmp_path / "log").read_text().splitlines() == stream.end.splitlines() == [*PRINTED.values()]


def test_a_worker_that_prints_its_password_does_not_store_it(board, kanban, mask):
    board.profiles_create("teller", command="sh -c 'echo refused $DB_PASSWORD in production'", env=["DB_PASSWORD"])
    card = board.create("Log in", assignee="teller")
    kanban.gateway()
    until(lambda: board.show(card.id).task.status == "done", "the card to be done")
    assert board.show(card.id).task.result == "refused [secret] in production"


def test_not_secret_lifts_it(board, mask):
    board.config_set("not_secret", "STAGE")
    assert EnvValues().output_mask(board.current.mask)("STAGE=production") == "STAGE=production"


def test_a_projects_password_is_masked_too(mask, tmp_path):
    (tmp_path / ".env").write_text("SMTP_PASS=halibut\nREGION=europe\n")
    assert EnvValues().look_in([tmp_path]).output_mask(mask)("halibut fails in europe") == "[secret] fails in europe"


def test_a_short_key_is_masked_and_a_placeholder_is_not(board):
    board.config_set("OPENAI_API_KEY", "sk-1234")
    board.config_set("DEEPSEEK_API_KEY", "ollama")
    assert EnvValues().output_mask(board.current.mask)("ollama refused sk-1234") == "ollama refused [secret]"


def test_a_secret_is_found_in_a_url_in_json_and_in_base64(board):
    secret = 'p@ss/"Wörd-0123456789'
    board.config_set("SHOP", secret)
    mask = EnvValues().output_mask(board.current.mask)
    assert mask(f"?key={quote(secret, safe='')} {json.dumps(secret)}") == '?key=[secret] "[secret]"'
    for user in ("al", "ada", "adam"):
        before, after = mask(base64.b64encode(f"{user}:{secret}".encode()).decode()).split("[secret]")
        assert len(before) <= 7
        assert len(after.rstrip("=")) <= 1
