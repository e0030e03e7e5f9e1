import tomllib

import pytest

from crewboard.domain.errors import Invalid
from crewboard.workspaces import cargo_mirrors

SETTINGS = """\ufeff[source.crates-io]\r
replace-with = "near"
[source.near]
registry = "sparse+https://ada:secret@mirror.example/index/"
[registries.work]
index = "https://git.example/index?key=secret"
token = "secret"
[env]
KEY = "secret"
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    (tmp_path / "user/config.toml").write_text(SETTINGS)
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "user"))


def test_mirrors_are_passed_on_without_credentials(tmp_path):
    cargo_mirrors.pass_on(tmp_path / "cargo")
    assert tomllib.loads((tmp_path / "cargo/config.toml").read_text()) == {
        "source": {"crates-io": {"replace-with": "near"}, "near": {"registry": "sparse+https://mirror.example/index/"}},
        "registries": {"work": {"index": "https://git.example/index"}},
    }


def test_a_link_that_a_set_up_left_is_not_followed(tmp_path):
    (tmp_path / "linked").symlink_to(tmp_path / "user")
    with pytest.raises(Invalid, match="cannot be written"):
        cargo_mirrors.pass_on(tmp_path / "linked")
    (tmp_path / "cargo").mkdir()
    (tmp_path / "cargo/config.toml").symlink_to(tmp_path / "user/config.toml")
    cargo_mirrors.pass_on(tmp_path / "cargo")
    assert (tmp_path / "user/config.toml").read_bytes() == SETTINGS.encode()
