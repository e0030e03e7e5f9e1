"""A small repository with one fault, and the ten steps that fix it, with each agent's own tools."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.real_agents.model import board, shell, use
from tests.support.git import git

TITLE = "Fix the bulk discount"
BODY = "An order of exactly ten gets no bulk discount, and it should. Fix that, and add a test for nine."
SUMMARY = "Ten now gets the discount. Added a test for nine, and all 18 tests pass."

GOODS = "apple bread cheese coffee flour honey lemon milk olive pasta pepper rice salt sugar tea walnut".split()  # noqa: SIM905
PRICES = '''"""What things cost, in cents."""

BULK = 10


def bulk_discount(count):
    """The percentage off for an order of this many."""
    return 5 if count > BULK else 0
'''
PRICE = '''

def {good}_price(count, member=False):
    """The price of an order of {good}, after its discounts."""
    percent = bulk_discount(count) + (2 if member else 0)
    return count * {cents} * (100 - percent) // 100
'''
TESTS = """import unittest

from shop import prices


class Prices(unittest.TestCase):
    def test_ten_is_bulk(self):
        self.assertEqual(prices.bulk_discount(10), 5)
"""
TEST = """
    def test_{good}(self):
        self.assertEqual(prices.{good}_price(1), {cents})
        self.assertEqual(prices.{good}_price(100, member=True), {cents} * 93)
"""
TEN = "    def test_ten_is_bulk(self):"
NINE = "    def test_nine_is_not(self):\n        self.assertEqual(prices.bulk_discount(9), 0)\n\n"
FAULT = "    return 5 if count > BULK else 0"


def repository(folder):
    def for_each_good(text):
        return "".join(text.format(good=good, cents=30 * len(good)) for good in GOODS)

    files = {
        ".gitignore": "__pycache__/\n",
        "shop/__init__.py": "",
        "shop/prices.py": PRICES + for_each_good(PRICE),
        "tests/__init__.py": "",
        "tests/test_prices.py": TESTS + for_each_good(TEST),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "init", "-qb", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


@dataclass(frozen=True)
class Hands:
    """How an agent does each thing. Each function returns a step."""

    find: Callable
    search: Callable
    read: Callable
    edit: Callable
    needs_whole_paths: bool = True


def _patch(path, old, new):
    added = "".join(f"+{line}\n" for line in new.splitlines())
    return use("apply_patch", input=f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n{added}*** End Patch\n")


HANDS = {
    "coder": Hands(
        find=lambda: use("list_files", pattern="*.py"),
        search=lambda word: use("search_files", regex=word),
        read=lambda path: use("read_file", path=path),
        edit=lambda path, old, new: use("edit_file", path=path, edits=[{"old": old, "new": new}]),
        needs_whole_paths=False,
    ),
    "claude": Hands(
        find=lambda: shell("git ls-files '*.py'"),
        search=lambda word: shell(f"git grep -n {word}"),
        read=lambda path: use("Read", file_path=path),
        edit=lambda path, old, new: use("Edit", file_path=path, old_string=old, new_string=new),
    ),
    "codex": Hands(
        find=lambda: shell("git ls-files '*.py'"),
        search=lambda word: shell(f"git grep -n {word}"),
        read=lambda path: shell(f"cat {path}"),
        edit=_patch,
        needs_whole_paths=False,
    ),
    "gemini": Hands(
        find=lambda: use("glob", pattern="**/*.py"),
        search=lambda word: use("grep_search", pattern=word),
        read=lambda path: use("read_file", file_path=path),
        edit=lambda path, old, new: use("replace", file_path=path, instruction="Fix", old_string=old, new_string=new),
        needs_whole_paths=False,
    ),
    "opencode": Hands(
        find=lambda: use("glob", pattern="**/*.py"),
        search=lambda word: use("grep", pattern=word),
        read=lambda path: use("read", filePath=path),
        edit=lambda path, old, new: use("edit", filePath=path, oldString=old, newString=new),
    ),
    "qwen": Hands(
        find=lambda: use("glob", pattern="**/*.py"),
        search=lambda word: use("grep_search", pattern=word),
        read=lambda path: use("read_file", file_path=path),
        edit=lambda path, old, new: use("edit", file_path=path, old_string=old, new_string=new),
    ),
}


def ten_steps(hands, workspace):
    """Each step, with the text that its result must hold. The edits are proved by the two steps after them."""
    start = f"{workspace}/" if hands.needs_whole_paths else ""
    source, tests = f"{start}shop/prices.py", f"{start}tests/test_prices.py"
    return [
        (hands.find(), "test_prices.py"),
        (shell("python3 -m unittest"), "FAILED (failures=1)"),
        (hands.search("bulk_discount"), "def bulk_discount"),
        (hands.read(source), "def walnut_price"),
        (hands.read(tests), "def test_walnut"),
        (hands.edit(source, FAULT, FAULT.replace(">", ">=")), ""),
        (hands.edit(tests, TEN, NINE + TEN), ""),
        (shell("python3 -m unittest && echo passed $?"), "passed 0"),
        (shell("git diff"), "+    def test_nine_is_not"),
        (board("kanban_complete", summary=SUMMARY), ""),
    ]


def workspace_in(seen):
    return re.search(r"^Workspace: (/\S+)", seen.text, re.MULTILINE)[1]
