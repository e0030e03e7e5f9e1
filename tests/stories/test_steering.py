"""A person changes their mind halfway, in Chinese, through Telegram's fake.

The scripted model knows no product and no card of its own. It takes each from a request.
"""

import json
import re
import threading
from collections import Counter

from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.model import call, error, together

GOAL = "比较五款笔记软件：青笺、墨池、云册、竹简、石版"
CHANGE = "把墨池换成星笔，竹简查不到就跳过"
UNTOUCHED = ["青笺", "云册", "石版"]


def plan(request):
    if request.turns == 0:
        products = request.title.partition("：")[2].split("、")
        return together(*(call("kanban_create", title=f"调研{name}", assignee="researcher") for name in products))
    parents = [json.loads(result)["id"] for result in request.results]
    report = call("kanban_create", title="撰写对比报告", assignee="writer", parents=parents)
    return report + call("kanban_complete", summary="分头调研，再写报告。")


def replan(request):
    if request.turns == 0:
        return call("kanban_list")
    if request.turns == 2:
        assert all('"id"' in result for result in request.results), request.results
        return call("kanban_complete", summary="已按你的意思调整。")
    old, new, dropped = re.fullmatch("把(.+)换成(.+)，(.+)查不到就跳过", request.title).groups()
    ids = {card["title"]: card["id"] for card in json.loads(request.results[0])["cards"]}
    return together(
        call("kanban_edit", task_id=ids[f"调研{old}"], title=f"调研{new}"),
        call("kanban_retry", task_id=ids[f"调研{old}"]),
        call("kanban_skip", task_id=ids[f"调研{dropped}"]),
    )


def write(request):
    found = re.findall(r"^(\S+每月\d+元)$", request.context, re.MULTILINE)
    gaps = re.findall(r"调研(\S+) \(skipped\)", request.context)
    return call("kanban_complete", summary=f"报告：{'；'.join(found)}。未能调研：{'、'.join(gaps)}。")


def test_a_product_is_swapped_and_a_failed_one_skipped_while_the_rest_goes_on(board, model, kanban):
    researched = Counter()
    changed = threading.Event()

    def research(request):
        product = re.findall(r"^# t_\w+: 调研(\S+)", request.text, re.MULTILINE)[-1]
        if product == "竹简":
            return error(400, "This request cannot be answered.")
        if product == "石版":
            changed.wait(120)
        researched[product] += 1
        return call("kanban_complete", summary=f"{product}每月{ord(product[0]) % 90}元")

    def script(request):
        roles = {"比较": plan, "把": replan, "调研": research, "撰写": write}
        return next(role for start, role in roles.items() if request.title.startswith(start))(request)

    model.script = script
    board.config_set("max_failures", "1")
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say(GOAL)
        stopped = until(lambda: [sent for sent in chat.sent if sent.buttons], "the failure's notice", 120)[0]
        until(lambda: len(board.list(status="done")) == 3, "three of the five", 120)
        chat.say(CHANGE)
        chat.wait_for("已按你的意思调整。", timeout=120)
        changed.set()
        report = chat.wait_for("报告：", timeout=120).text

    assert "调研竹简" in stopped.text
    assert "skip" in stopped.buttons.values()
    assert sorted(re.findall(r"(\w\w)每月\d+元", report)) == sorted([*UNTOUCHED, "星笔"])
    assert "未能调研：竹简。" in report
    assert report.endswith("结果中不包含：调研竹简"), "the board names the gap too"
    assert len(chat.matching("报告：")) == 1
    assert researched == Counter([*UNTOUCHED, "墨池", "星笔"])
