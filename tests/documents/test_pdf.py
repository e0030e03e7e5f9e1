import subprocess

import pytest
import typst

from crewboard.documents.branding import Branding
from crewboard.documents.pdf.body import Body
from crewboard.documents.pdf.typeset import typeset
from crewboard.documents.report_source import Source, parse_source
from crewboard.domain.language import guess_language
from tests.support import needs

LONG = "".join(f"## Part {number}\n\n" + "A paragraph.\n\n" * 45 for number in range(4))


@pytest.fixture
def pages(tmp_path):
    """Typeset Markdown, and return the text of each page and the warnings."""

    def read(markdown, **parts):
        made = typeset(Source(markdown, "Title", **parts), Branding(), lambda name: next(tmp_path.glob(name), None))
        command = [needs.program("pdftotext", "poppler-utils"), "-layout", "-", "-"]
        texts = subprocess.check_output(command, input=made.pdf).decode().split("\f")[:-1]
        assert len(texts) == made.pages
        return [" ".join(text.split()) for text in texts], made.warnings

    return read


def test_a_footnote_keeps_its_source_and_is_printed_once(pages):
    [page], warnings = pages("Claim[^a]. Again[^a].\n\n[^a]: [Prices](https://example.com/p), 2026.")
    assert page.count("1. Prices (https://example.com/p), 2026.") == 1
    assert "[^" not in page
    assert not warnings


def test_a_footnote_in_a_heading_row_keeps_its_number_on_every_page(pages):
    texts, _ = pages("| Price[^1] |\n|-|\n" + "| 8 |\n" * 40 + "\nEnd[^2].\n\n[^1]: With tax.\n[^2]: Last.")
    assert "1. With tax." in texts[0]
    assert "Price" in texts[1]
    assert "2. Last." in texts[1]


def test_only_a_long_report_has_a_cover_and_contents_in_its_language(pages):
    (cover, contents, first, *_), _ = pages("## Preis[^1]\n\n[^1]: Netto.\n\n" + LONG, language="de-AT")
    assert cover == "Title"
    assert contents.startswith("Inhaltsverzeichnis Preis")
    assert "Netto" not in contents
    assert "1. Netto." in first
    [short], _ = pages("## A\n\n## B\n\n## C")
    assert short.startswith("Title A B C")


def test_chinese_has_its_own_contents_and_no_stray_marks_or_spaces(pages):
    if "Noto Sans CJK SC" not in typst.Fonts().families():
        pytest.skip("There is no Chinese font. Install fonts-noto-cjk.")
    part = "## 结论\n\n**推荐禅道。**理由如下，注意：**“企业版”**按年计费。\n\n" + "段落。\n\n" * 40
    (_, contents, first, *_), _ = pages(part * 4)
    assert contents.startswith("目录 结论")
    assert "理由如下" in first
    assert "*" not in first


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("We compared Jira with 禅道 and found it dearer.", ("en", None)),
        ("我们比较了 Jira 与禅道。", ("zh", None)),
        ("我們比較了 Jira 與禪道。", ("zh", "TW")),
        ("製品を比較しました。", ("ja", None)),
        ("제품을 비교했습니다.", ("ko", None)),
    ],
)
def test_the_language_is_told_from_the_script(text, language):
    assert guess_language(text) == language


def test_what_a_reader_would_miss_is_a_warning(pages, tmp_path):
    (tmp_path / "data.csv").touch()
    [page], warnings = pages("A[^x] ![](gone.png) [old](gone.csv) [figures](data.csv)\n\n[^y]: Unused[^y].")
    expected = ["[^x] is not defined", "no image gone.png", "no file gone.csv", "never cites [^y]"]
    for words, warning in zip(expected, warnings, strict=True):
        assert words in warning
    assert "figures (data.csv)" in page
    assert "Unused" in page


def test_a_wide_table_takes_its_heading_to_a_sideways_page(pages):
    row = "| 1,234,567.00 " * 10 + "|\n"
    (_, turned), [warning] = pages("Text.\n\n## Figures\n\n" + "| Month " * 10 + "|\n" + "|-" * 10 + "|\n" + row)
    assert turned.startswith("Figures Month")
    assert turned.count("1,234,567.00") == 10
    assert "too wide" in warning


def test_a_row_or_chart_that_is_taller_than_a_page_loses_nothing(pages):
    rows = "".join(f"| {'long label ' * 10} | {number + 100} |\n" for number in range(40))
    texts, _ = pages(f"| a |\n|-|\n| {'word ' * 1500}END |\n\n```chart\ntype: bar\n| a | b |\n{rows}```")
    words = " ".join(texts).split()
    assert {"END", *(str(number + 100) for number in range(40))} <= set(words)


def test_text_in_a_chart_or_footnote_stays_text(pages):
    trap = '#panic("x") $a$ @b'
    [page], _ = pages(f"A[^1]\n\n```chart\ntype: line\ntitle: {trap}\n| a | b |\n| c | 1 |\n```\n[^1]: {trap}")
    assert page.count(trap) == 2


def test_a_source_reads_back_as_it_was_given():
    source = Source("---\ntitle: not a header\n---\nText.\n", 'Q3: "up"', "副标题", color="#0f766e")
    assert parse_source(source.as_file()) == source


def test_lines_stay_apart_as_in_chat():
    [paragraph] = Body("报告人：项目组\n日期：1月2日", "Title", lambda _: None).blocks
    assert [node["type"] for node in paragraph["children"][0]["children"]] == ["text", "hardbreak", "text"]


def test_rough_figures_are_set_to_the_right():
    [table] = Body("| 方案 | 合计 |\n|-|-|\n| 关闭 | 7万元 |\n| 到期 | 约 2.2万元 |", "Title", lambda _: None).blocks
    assert table["sides"] == ["left", "right"]


def test_a_word_in_place_of_a_figure_leaves_its_column_to_the_right():
    rows = "|名|价|注|\n|-|-|-|\n|甲|5.69|1|\n|乙|5.76|2|\n|丙|不适用|已经退出比选|"
    [table] = Body(rows, "Title", lambda _: None).blocks
    assert table["sides"] == ["left", "right", "left"]
