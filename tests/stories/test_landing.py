"""examples/landing, on a small library of the same shape."""

import subprocess
import sys
from pathlib import Path

from crewboard import Board
from tests.support.git import git

LIBRARY = """import unicodedata

PLURALS = {}


def _irregular(singular, plural):
    PLURALS[singular] = plural


def pluralize(word):
    return PLURALS.get(word, word + "s")


def transliterate(text):
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def underscore(name):
    return "".join("_" + letter.lower() if letter.isupper() else letter for letter in name).lstrip("_")


_irregular("mouse", "mice")
"""
TEST = """import unittest

import inflection


class Test(unittest.TestCase):
    def test_accents_go(self):
        self.assertEqual(inflection.transliterate("caf\\xe9"), "cafe")
"""


def library(folder):
    (folder / "inflection").mkdir(parents=True)
    (folder / "inflection/__init__.py").write_text(LIBRARY)
    (folder / "test_inflection.py").write_text(TEST)
    git(folder, "init", "-qb", "master")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


def test_six_cards_land_through_conflicts_and_an_outside_push(home, tmp_path):
    source = library(tmp_path / "source")
    folder = tmp_path / "evening"
    flags = ["--source", source, "--scripted", "--setup", "", "--check", "python3 -B -m unittest"]
    done = subprocess.run(
        [sys.executable, "-m", "examples.landing", folder, *flags],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(": yes\n") == 4
    remote = folder / "remote.git"
    landed = git(remote, "show", "main:inflection/__init__.py")
    assert all(word in landed for word in ("cacti", "geese", "def to_ascii"))
    assert "to_ascii(name)" in git(remote, "show", "main:inflection/names.py")
    assert git(folder / "yours", "rev-parse", "HEAD") == git(remote, "rev-parse", "main")
    assert git(folder / "yours", "branch", "--format=%(refname:short)") == "main"
    assert git(source, "rev-list", "--all", "--count") == "1"
    with Board(home=folder / "home") as board:
        cards = board.list(assignee="coder")
        events = [event.kind for card in cards for event in board.show(card.id).events]
    assert [card.status for card in cards] == ["done"] * 6
    assert (events.count("sent_back"), events.count("approved"), events.count("landed")) == (2, 8, 6)
