from urllib.parse import unquote

from crewboard import Board
from crewboard.domain.spend import Spend
from crewboard.runs import reporting
from tests.support import team


def test_reply_says_when_a_secret_was_taken_out_of_the_request(dashboard, board):
    board.config_set("GITHUB_PAT", "ghp_0123456789")
    masked = dashboard.http.post("/api/create", json={"title": "use ghp_0123456789"})
    assert masked.json()["title"] == "use [secret]"
    assert "held the value of GITHUB_PAT" in unquote(masked.headers["Crewboard-Remark"])
    assert "Crewboard-Remark" not in dashboard.http.post("/api/create", json={"title": "plain"}).headers


def test_a_running_step_shows_none_of_the_hosts_folders(board):
    team.add_people(board)
    task = board.create("Report", assignee="writer")
    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        step = f"cp '{board.home.path}/a.md' 资料/b/c.md --to=/srv/acme/d.md file:///srv/acme/e https://x.test/f/g"
        reporting.record_request(worker, "scripted", Spend(), step)
    assert board.runs(task.id)[0].step == "cp '…/a.md' 资料/b/c.md --to=…/d.md …/e https://x.test/f/g"
    with team.client_of(board, "viewer") as viewer:
        page = viewer.get("/").text
    assert "…/a.md" in page and str(board.home.path) not in page
