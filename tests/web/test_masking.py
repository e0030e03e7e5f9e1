from urllib.parse import unquote


def test_reply_says_when_a_secret_was_taken_out_of_the_request(dashboard, board):
    board.config_set("GITHUB_PAT", "ghp_0123456789")
    masked = dashboard.http.post("/api/create", json={"title": "use ghp_0123456789"})
    assert masked.json()["title"] == "use [secret]"
    assert "held the value of GITHUB_PAT" in unquote(masked.headers["Crewboard-Remark"])
    assert "Crewboard-Remark" not in dashboard.http.post("/api/create", json={"title": "plain"}).headers
