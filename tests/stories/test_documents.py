"""A consultant's day from a phone: a client's files go in through Telegram's fake, and a report comes back.

The scripted model knows no fact of its own. Each one in the report is taken from a request.
"""

import base64
import io
import re
import subprocess

import typst
from PIL import Image

from tests.support import documents, needs
from tests.support.chats import Upload
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.model import call, together
from tests.support.speech import spoken

SALES = {"华东": 1280, "华南": 960, "华北": 715, "西南": 430}
BRIEF = ["客户：青禾茶业", "问题：明年先在哪个区域增开门店？", "预算：300万元"]
BRAND_COLOUR = (15, 118, 110)
CONTRACT = """#set page(paper: "a5")
= Lease
The tenant may open further shops on the same terms.
#align(right, circle(radius: 2cm, fill: red))"""
REPORT = """## 结论

**建议{client}先在{best}增开门店。**{best}的销售额为{most:,}万元，占全部的{share:.0%}[^sales]。
本次预算为{budget}[^brief]，宜集中投入一个区域。

```chart
type: bar
title: 各区域销售额
unit: 万元
{table}
```

## 分析

客户的问题是：**“{question}”**{worst}目前只有{least:,}万元，基础最弱，不宜先投。

{table}

租赁合同的扫描件{seal}[^lease]，签新约前请法务核对条款。

## 下一步

1. 在{best}选出三个候选店址。
2. 按{budget}的预算做单店测算。

[^sales]: 客户提供的《销售.csv》。
[^brief]: 客户提供的《简报.docx》。
[^lease]: 客户提供的《合同.pdf》，第1页。
"""


def clients_files(folder):
    brief = documents.word(folder / "brief.docx", "".join(map(documents.paragraph, BRIEF)))
    rows = [("区域", "销售额"), *SALES.items()]
    sales = "".join(f"{region},{amount}\r\n" for region, amount in rows).encode("gbk")
    scan = io.BytesIO()
    Image.open(io.BytesIO(typst.compile(CONTRACT.encode(), format="png"))).convert("RGB").save(scan, "PDF")
    return [Upload("简报.docx", brief.read_bytes()), Upload("销售.csv", sales), Upload("合同.pdf", scan.getvalue())]


def handed(request, name):
    """The path that the hand-off gives for a file."""
    return re.search(rf"^- (/.*/{re.escape(name)}) \(", request.context, re.MULTILINE)[1]


def pixels(png, colour):
    """How many of an image's pixels are close to this colour."""
    counted = Image.open(io.BytesIO(png)).convert("RGB").getcolors(2**24)
    return sum(count for count, found in counted if all(abs(a - b) < 20 for a, b in zip(found, colour, strict=True)))


def sees_seal(request):
    images = re.findall(r"data:image/\w+;base64,([\w+/=]+)", request.raw.decode())
    return any(pixels(base64.b64decode(image), (255, 65, 54)) > 1000 for image in images)


def plan(request):
    if request.title == "再短一点":
        title = "缩短报告"
    else:
        assert "report" in request.title.lower(), "the voice note asks for one"
        title = "撰写报告"
    return call("kanban_create", title=title, assignee="writer") + call("kanban_complete", summary="已交给撰稿人。")


def write(request, budget=None):
    if request.turns == 0:
        names = ("简报.docx", "销售.csv", "合同.pdf")
        return together(*(call("read_file", path=handed(request, name)) for name in names))
    brief, csv, _ = request.results
    facts = dict(re.findall(r"(客户|问题|预算)：(\S+)", brief))
    sales = {region: int(amount) for region, amount in re.findall(r"([一-鿿]{2})[ ,|]+(\d+)", csv)}
    best = max(sales, key=sales.get)
    worst = min(sales, key=sales.get)
    markdown = REPORT.format(
        client=facts["客户"],
        question=facts["问题"],
        budget=budget or facts["预算"],
        best=best,
        most=sales[best],
        share=sales[best] / sum(sales.values()),
        worst=worst,
        least=sales[worst],
        table="\n".join(["| 区域 | 销售额 |", "|---|--:|", *(f"| {name} | {sold} |" for name, sold in sales.items())]),
        seal="盖有红章" if sees_seal(request) else "看不清",
    )
    report = call("write_report", path="门店建议.pdf", title=f"{facts['客户']}门店扩张建议", markdown=markdown)
    return report + call("kanban_complete", summary=f"建议先在{best}增开门店。", artifacts=["门店建议.pdf"])


def shorten(request):
    if request.turns == 0:
        return call("read_file", path=handed(request, "门店建议.pdf.md"))
    source = request.results[0]
    analysis = source[source.index("## 分析") : source.index("## 下一步")]
    unused_note = re.search(r"\[\^lease\]: .*", source)[0]
    return together(
        call("write_report", path="门店建议.pdf", source=handed(request, "门店建议.pdf.md")),
        call("edit_file", path="门店建议.pdf.md", old=analysis, new=""),
        call("edit_file", path="门店建议.pdf.md", old=unused_note, new=""),
        call("write_report", path="门店建议.pdf", source="门店建议.pdf.md"),
        call("kanban_complete", summary="已删去分析一节。", artifacts=["门店建议.pdf"]),
    )


def script(request):
    return {"撰写报告": write, "缩短报告": shorten}.get(request.title, plan)(request)


def read(pdf):
    """A PDF's text without spaces, and its first page as a PNG."""
    text = subprocess.check_output([needs.program("pdftotext", "poppler-utils"), "-layout", "-", "-"], input=pdf)
    page = subprocess.check_output([needs.program("pdftoppm", "poppler-utils"), "-png", "-singlefile"], input=pdf)
    return "".join(text.decode().split()), page


def test_clients_files_and_a_voice_note_bring_a_report_and_a_reply_shortens_it(board, model, kanban, voice, tmp_path):
    model.script = script
    board.profiles_create("writer")
    board.profiles_edit("writer", report_brand="远山咨询", report_color="#0f766e")
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()

        chat.say("", files=clients_files(tmp_path))
        chat.wait_for("Kept for your next request")
        chat.say("", files=[Upload("", spoken("Please write a report for the client."), "voice")])
        result = chat.wait_for("建议先在华东增开门店。", timeout=120)
        first = until(lambda: [sent for sent in chat.sent if sent.data], "the report")[0]

        chat.say("再短一点", reply_to=result.id)
        chat.wait_for("已删去分析一节。", timeout=120)
        second = until(lambda: [sent for sent in chat.sent if sent.data][1:], "the shorter report")[0]

    assert [sent.file_name for sent in chat.sent if sent.data] == ["门店建议.pdf"] * 2
    long, long_page = read(first.data)
    short, short_page = read(second.data)
    for text, page in ((long, long_page), (short, short_page)):
        for words in (
            "远山咨询",
            "建议青禾茶业先在华东增开门店",
            "1,280万元",
            "300万元",
            "各区域销售额",
            "《销售.csv》",
        ):
            assert words in text
        assert not re.search(r"\*\*|\[\^|```|\||\ufffd", text)
        assert pixels(page, BRAND_COLOUR) > 70_000, "the chart's bars"
    assert "盖有红章" in long
    assert "盖有红章" not in short
    assert len(short) < 0.75 * len(long)
