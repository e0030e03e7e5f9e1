"""The file tools of a coder, and its plan."""

import json
import subprocess

import pytest

from crewboard.agent import regex_search
from tests.agent.test_resumption import OVERFLOW, writes
from tests.support import documents
from tests.support.model import call, say


@pytest.fixture
def work(agent, home, tmp_path):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["files", "code"]\n')
    (folder := tmp_path / "project").mkdir()
    return folder


@pytest.fixture
def use(agent, work):
    """Save these files, and return the results of the calls."""

    def use(files, reply):
        for name, content in files.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return agent.results(reply, agent.card(workspace=f"dir:{work}"))

    return use


def search(regex, **options):
    return call("search_files", regex=regex, **options)


def test_search_shows_context_once_and_reads_legacy_encodings(use):
    files = {
        "a.py": "one\r\ndef f():\r\n  x\r\ndef g():\r\n  y\r\n  z\r\n",
        "b.txt": "季度报告：收入增长了百分之十。".encode("gbk"),
    }
    code, chinese, bad = use(files, search(r"^def \w\(\):$", context=1) + search("收入.*十") + search("f("))
    assert code.startswith("a.py\n1-one\n2:def f():\n3-  x\n4:def g():\n5-  y") and "z" not in code.split("[")[0]
    assert chinese.startswith("b.txt\n1:季度报告")
    assert "Bad regex: missing )" in bad


def test_ignored_files_are_left_out_unless_they_are_asked_for(use):
    names = "a.log", "keep.log", "build/x", "src/b.log", "src/c.log", "src/gen.py", "src/main.py"
    files = {".gitignore": "\ufeff*.log\r\n!keep.log\r\n!\r\n[z-a]\r\n/build/\r\n", "src/.ignore": "gen.py\n!c.log"}
    calls = search("hit") + search("hit", path="src") + search("hit", path="build") + call("list_files")
    everywhere, below, asked, listed = use(files | dict.fromkeys(names, "hit"), calls)
    assert everywhere.split("\n")[::2] == ["keep.log", "src/c.log", "src/main.py"]
    assert below.split("\n")[::2] == ["src/c.log", "src/main.py"]
    assert asked == "build/x\n1:hit"
    assert "main.py" in listed and "build" not in listed


def test_a_checkout_is_searched_by_the_users_own_ignore_rules(agent, work, tmp_path):
    (tmp_path / "global").write_text("*.swp\n")
    identity = "-c", "user.name=A", "-c", "user.email=a@example.com"
    (work / ".gitignore").write_text("!keep.tmp\n")
    for arguments in ("init",), ("config", "core.excludesFile", tmp_path / "global"), ("add", "."), ("commit", "-m1"):
        subprocess.run(["git", *identity, *arguments], cwd=work, check=True, capture_output=True)
    (work / ".git/info").mkdir(exist_ok=True)
    (work / ".git/info/exclude").write_text("*.tmp\n")
    calls = call("write_file", path="a.swp", content="hit")
    for name in "src/b.tmp", "keep.tmp", "c.py":
        calls += call("write_file", path=name, content="hit")
    found = agent.results(calls + search("hit"), agent.card(workspace=f"worktree:{work}"))[-1]
    assert found.split("\n")[::2] == ["c.py", "keep.tmp"]


def test_a_very_long_ignore_file_holds_to_its_last_line(use):
    rules = "*.log\n" + "".join(f"*a{number}*/**/b*.x\n" for number in range(4000)) + "!keep.log"
    assert use({".gitignore": rules, "a.log": "hit", "keep.log": "hit"}, search("hit")) == ["keep.log\n1:hit"]


def test_no_tool_gives_away_a_secret_or_a_file_outside(use, work, tmp_path, board):
    board.config_set("SOME_API_KEY", "sk-not-a-real-key-0123456789")
    (tmp_path / "outside").write_text("hunter2")
    (work / "link").symlink_to(tmp_path / "outside")
    files = {".env": "NAME=hunter2\n", "a.py": "key = 'sk-not-a-real-key-0123456789'\n"}
    misses = [call("edit_file", path=path, edits=[{"old": old, "new": ""}]) for path, old in MISSES]
    results = use(
        files, search("hunt.r|sk-not-a-r") + search("NAME|key") + call("read_file", path=".env") + misses[0] + misses[1]
    )
    assert results[0].startswith("No matches")
    assert all("[secret]" in one and "hunter2" not in one and "real-key" not in one for one in results[1:])


MISSES = (".env", "NAME=[secre1]"), ("a.py", "key = '[secre1]'")


def test_search_is_bounded(use, monkeypatch):
    files = {"long": "a" * 300_000 + "!needle" + "a" * 1000, "many": "x\n" * 500}
    slow, long, many = use(files, search("^(a+)+b") + search("needle") + search("x"))
    assert slow.startswith("No matches")
    assert "!needle" in long and len(long) < 300
    assert many.count(":x") == 100 and "Stopped after 100 matches" in many
    monkeypatch.setattr(regex_search, "SECONDS", -1)
    assert use({}, search("x"))[0].startswith("[Stopped after")


def test_lines_are_numbered_and_a_range_says_where_to_go_on(use):
    reads = [call("read_file", path="a", **more) for more in ({"line": 2, "lines": 2}, {"line": 4}, {"line": 9})]
    part, end, past, long = use(
        {"a": "a\r\nb\r\n\r\nd", "b": "x" * 30_000}, reads[0] + reads[1] + reads[2] + call("read_file", path="b")
    )
    assert (part, end) == ("2\tb\n3\t\n[More follows. Continue with line=4]", "4\td")
    assert "end of the file" in past and long.endswith("line=1, column=20001]")


def test_edits_are_all_or_none_and_keep_the_form_of_the_file(use, work):
    text = "\ufeffdef total(items):\r\n\treturn sum(items)\r\n"
    rename = {"old": "items", "new": "prices", "replace_all": True}
    miss = {"old": "def total(prices):\n    return sum(prices)", "new": ""}
    (refused,) = use({"a.py": text.encode("utf-16-le")}, call("edit_file", path="a.py", edits=[rename, miss]))
    assert "edit 2" in refused and json.loads(refused)["error"].endswith(
        "1\tdef total(prices):\n2\t\treturn sum(prices)"
    )
    assert (work / "a.py").read_bytes() == text.encode("utf-16-le")
    use({}, call("edit_file", path="a.py", edits=[rename, {"old": ":\n", "new": ":\n\t# 合计\n"}]))
    assert (work / "a.py").read_bytes().decode(
        "utf-16-le"
    ) == "\ufeffdef total(prices):\r\n\t# 合计\r\n\treturn sum(prices)\r\n"


def test_the_latest_plan_outlasts_resumptions_and_compactions(agent, server, work):
    plans = [call("set_plan", plan=plan) for plan in ("OLD", "[x] one [ ] two", "too long" * 1000)]
    card = agent.run(*plans, *writes("one"), call("kanban_block", reason="Go on?")).task.id

    def script(request):
        if "about to be shortened" in str(request.messages[-1]):
            return say("Notes.")
        return OVERFLOW if request.turns > 1 else call("kanban_block", reason=f"More {len(server.requests)}?")

    for _ in range(2):
        agent.board.answer(card, "yes")
        server.script = script
        agent.run(card=card)
        first = str([one for one in server.requests[-1].messages if one["role"] == "user"][:3])
        assert "Notes." in first and "[x] one [ ] two" in first and "OLD" not in first


def test_documents_are_searched_and_read(use, work):
    documents.word(work / "spec.docx", documents.paragraph("Intro") + documents.paragraph("Retry 3 times"))
    found, read = use({}, search(r"Retry \d+", context=2) + call("read_file", path="spec.docx", line=3))
    assert found == "spec.docx\n1-Intro\n2-\n3:Retry 3 times\n4-"
    assert read.strip() == "Retry 3 times"
