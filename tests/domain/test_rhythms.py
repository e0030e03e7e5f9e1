import pytest

from crewboard.domain import cron, rhythms
from crewboard.domain.errors import Invalid
from crewboard.domain.rhythms import Rhythm


@pytest.mark.parametrize(
    ("words", "expression"),
    [
        ("Every weekday at 9:00", "0 9 * * mon-fri"),
        ("Monday and Friday at 5pm", "0 17 * * mon,fri"),
        ("at 12:15 am every day", "15 0 * * *"),
        ("every day at 9", "0 9 * * *"),
        ("every month on the 1st at 8:30", "30 8 1 * *"),
        ("Every month on day 15 at 08:30", "30 8 15 * *"),
        ("every 15 minutes", "*/15 * * * *"),
        ("每两个小时", "0 */2 * * *"),
        ("每个工作日 ９：００", "0 9 * * mon-fri"),
        ("每周一九点", "0 9 * * mon"),
        ("每周三10点", "0 10 * * wed"),
        ("每星期日晚上十一点二十五分", "25 23 * * sun"),
        ("每月 1 日 08:30", "30 8 1 * *"),
        ("每天中午一点半", "30 13 * * *"),
    ],
)
def test_words_become_an_expression(words, expression):
    assert cron.expression(words) == expression


@pytest.mark.parametrize(
    "words",
    [
        "every 7 minutes",
        "every other monday at 9:00",
        "every day at 9:00 and 17:00",
        "daily at 25:00",
        "每天晚上12点",
        "每天晚上0点",
        "每天晚上一点",
    ],
)
def test_words_that_are_not_wholly_understood_are_refused(words):
    with pytest.raises(Invalid):
        cron.expression(words)


@pytest.mark.parametrize(
    ("expression", "rhythm"),
    [
        ("@weekly", Rhythm(time="00:00", weekdays=("sun",))),
        ("5 9 * * fri-mon", Rhythm(time="09:05", weekdays=("mon", "fri", "sat", "sun"))),
        ("@hourly", Rhythm(hours=1)),
        ("*/7 * * * *", None),
        ("0 9 * * */2", None),
        ("0 9 1 * mon", None),
    ],
)
def test_expression_is_said_only_where_the_words_are_exact(expression, rhythm):
    assert rhythms.of(cron.fields(expression)) == rhythm
