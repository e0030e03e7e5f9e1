"""Crewboard as pip installs it."""

import json
import re
import shutil
from contextlib import closing

import pytest

from tests.support import needs
from tests.support.cli import Kanban
from tests.support.dashboard import Dashboard
from tests.support.installed import CHECKOUT, install, run


def git_url(folder):
    git = needs.program("git", "git")
    shutil.copytree(CHECKOUT / "src", folder / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    run(git, "init", cwd=folder)
    run(git, "add", ".", cwd=folder)
    settings = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false")
    run(git, *settings, "commit", "--message=Release", cwd=folder)
    return f"git+{folder.as_uri()}"


def assert_runs_the_demo(program, folder):
    (folder / "notes").mkdir()
    (folder / "notes/a.txt").write_text("one\ntwo\n")
    assert "Write the report: 2 lines in 1 file;" in run(program, "demo", "notes", cwd=folder)


def assert_serves_the_first_run_in_chinese(program):
    with closing(Kanban(program)) as kanban, closing(Dashboard(kanban).http) as http:
        page = http.get("/start", headers={"Accept-Language": "zh-CN"}).text
        assert "选择模型" in page
        files = re.findall(r'"(/static/[^"]+)"', page)
        assert {"/static/start.js", "/static/style.css"} <= set(files)
        assert all(http.get(file).is_success for file in files)
        words_of_scripts = json.loads(re.search(r'id="words">(.*?)</script>', page)[1])
        assert "服务器列出的第一个" in words_of_scripts.values()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(source, request, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    environment = request.getfixturevalue("installed") if source == "wheel" else install(git_url, tmp_path)
    packages = next(environment.glob("lib/*/site-packages"))
    assert_runs_the_demo(environment / "bin/kanban", tmp_path)
    shipped = {path.relative_to(packages) for path in packages.glob("crewboard/**/*")}
    sources = (path for path in CHECKOUT.glob("src/crewboard/**/*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(CHECKOUT / "src") for path in sources} <= shipped
    if source == "wheel":  # both ship the same files
        assert_serves_the_first_run_in_chinese(environment / "bin/kanban")
