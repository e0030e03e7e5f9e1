from crewboard.domain.assent import is_yes
from crewboard.ops import permits


def test_plain_assent_is_yes():
    answers = [
        "Approve it",
        "ＯＫ！",
        "👍",
        "👍🏽👍🏽",
        "好的",
        "好的，谢谢。",
        "Looks good to me",
        "“LGTM”",
        "Yes, please",
    ]
    assert [answer for answer in answers if not is_yes(answer)] == []


def test_a_condition_a_doubt_or_a_remark_is_not():
    answers = ["OK, but shorter", "ok？", "ok 👎", "不好", "not ok", "good start", "Thanks", "", f"ok{' ' * 300}no"]
    assert [answer for answer in answers if is_yes(answer)] == []


def test_yes_that_begins_like_a_no_is_no_refusal():
    answers = {"No problem, go ahead": True, "不错，可以": True, "No problem, but only today": None, "不行": False}
    assert {answer: permits.meaning_of(answer) for answer in answers} == answers
