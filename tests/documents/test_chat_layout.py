import pytest

from crewboard.documents.chat_layout import spans
from crewboard.domain.formatted import Span, unformatted


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("3. a\n   - b\n4. c\n\n- [x] d\n- [ ] e", "3. a\n   • b\n4. c\n\n☑ d\n☐ e"),
        ("> said\n> so\n\nafter", "> said\n> so\n\nafter"),
        (
            "[the report](报告.pdf), [a.csv](a.csv), ![chart](chart.png)",
            "the report (报告.pdf), a.csv, chart (chart.png)",
        ),
        ("[a **b**](https://a.example) <me@a.example> ~~old~~", "a b (https://a.example) me@a.example ~old~"),
        ("| 方案 | 价格 |\n|-|-|\n| 禅道 | 免费 |\n| Jira | |", "方案: 禅道\n价格: 免费\n\n方案: Jira"),
        ("| Tool | Why |\n|-|-|\n| A | " + "long " * 8 + "|", "Tool: A\nWhy: " + "long " * 7 + "long"),
        ("| a | b |\n|-|-|\n| 1 | [x](https://a.example) |", "a: 1\nb: x (https://a.example)"),
        ("src/__init__.py, data/*.csv, logs/*.txt, a/**/*.py, b/**/*.js, 删除*.csv和*.txt",) * 2,
    ],
)
def test_markdown_reads_well_as_plain_text(text, shown):
    assert unformatted(spans(text)) == shown


def test_a_table_that_fits_a_phone_is_a_grid():
    table = "| Tool | Price |\n|-|-|\n| **Alder** | 9 |"
    assert spans(table) == [Span("Tool   Price\n-----  -----\nAlder  9", listing=True)]
