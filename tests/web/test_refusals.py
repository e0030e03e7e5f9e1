import re

from tests.support import team


def test_common_refusals_are_in_chinese_and_name_no_flag(board, repo, tmp_path):
    team.add_people(board)
    board.projects_add(str(repo), name="shop")
    refused = [
        ("goal", {"goal": "x", "model": "nobody:one"}),
        ("create", {"title": "x", "project": "shpo"}),
        ("create", {"title": "x", "branch": "one"}),
        ("create", {"title": "x", "workspace": "elsewhere"}),
        ("create", {"title": "x", "priority": 2**40}),
        ("projects/add", {"path": str(tmp_path)}),
        ("projects/add", {"path": str(repo)}),
        ("projects/edit", {"name": "shop", "push": True}),
        ("projects/edit", {"name": "shop", "base": "missing"}),
        ("cron/rm", {"name": "missing"}),
        ("dashboard-config-set", {"key": "max_workers", "value": "many", "state": "unset"}),
    ]
    with team.client_of(board, "admin") as client:
        for verb, arguments in refused:
            reply = client.post(f"/api/{verb}", json=arguments, headers={"Accept-Language": "zh"})
            message = reply.json()["error"]["message"]
            assert re.search("[\u4e00-\u9fff]", message) and " --" not in message, (verb, message)
