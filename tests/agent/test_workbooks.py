from tests.support.model import call

MARKDOWN = """## 结论
推荐禅道[^1]。

```chart
type: pie
| Team | People |
|---|---|
| North | 3 |
| South | 1 |
```

[^1]: The price list.
"""


def test_a_writer_makes_a_word_file_and_a_workbook_that_read_back(agent, home):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["files", "report"]')
    sheets = [
        {"name": "订单", "csv": "a.csv", "formulas": ["B3=SUM(B2:B2)"]},
        {"name": "Notes", "rows": [["Id", "Note"], [110101199003071234, "=1+1"]]},
    ]
    _, wrote, workbook, _, document, source, missing = agent.results(
        call("write_file", path="a.csv", content="Id,Price,Day\n007,8.50,2026/3/4\n")
        + call("write_workbook", path="a.xlsx", sheets=sheets)
        + call("read_file", path="a.xlsx")
        + call("write_report", path="a.docx", title="Prices", markdown=MARKDOWN)
        + call("read_file", path="a.docx")
        + call("read_file", path="a.docx.md")
        + call("write_workbook", path="b.xlsx", sheets=[{"name": "A", "csv": "none.csv"}])
    )
    assert "订单: 1 row under 3 headings." in wrote
    assert "no result until" in wrote
    for words in ("007", "8.5", "2026-03-04", "110101199003071234", "=1+1"):
        assert words in workbook
    for words in ("# 结论", "推荐禅道", "The price list.", "North 3, South 1"):
        assert words in document
    assert "type: pie" in source
    assert "There is no file none.csv" in missing
    assert not list(home.rglob("b.xlsx"))
