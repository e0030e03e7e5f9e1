import pytest

from crewboard.documents.markdown import parse, plain_text


def found(text, kind):
    return [node for node in parse(text).walk() if node.type == kind]


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("**推荐禅道。**理由如下，注意：**“企业版”**按年计费。", ["推荐禅道。", "“企业版”"]),
        ("これは**「重要」**です", ["「重要」"]),
        ("**스크립트(script)**는", ["스크립트(script)"]),
        ("增长**30%**以上，**结论：**Jira 更贵", ["30%", "结论："]),
        ("\ufeff**Yes.** It is\r\n**so**", ["Yes.", "so"]),
        ("2 ** 3 和 4 ** 5，文件名__不__加粗", []),
    ],
)
def test_the_words_between_the_stars_are_bold(text, bold):
    assert [plain_text(node) for node in found(text, "strong")] == bold


@pytest.mark.parametrize(
    "text",
    [
        "利润率=利润/收入*100%，亏损=1.72*1.3",
        "单价*数量，成本*系数",
        "(a+b)*c and 5%*(d+e), or 30*40*50 cm",
        "138****1234 和 139****5678",
        "2**3 and 4**5",
        "1.72*1.3*2",
        "按单价*数量*折扣计算",
        "体积是长*宽*高",
        "总计=门店*坪效*周转",
        "门店*坪效*12",
        "甲方*乙方*丙方*丁方",
        "按门店*坪效*周转估算",
        "这是*重点*内容",
        "*注：客流*转化",
        "“客流”*“转化”*“客单”，【甲】*【乙】*【丙】",
        '面积㎡*层高*-1，12"*8"*4"',
        "a[0]*b[1]*c[2]",
    ],
)
def test_stars_in_sums_and_masked_numbers_stay(text):
    assert plain_text(parse(text)) == text


def test_italics_need_a_gap_outside_each_star():
    text = '*注：收入*100%*，（*注意*）, and *so* on, "*quoted*", *cited*[^1], ***both***.\n\n[^1]: A source'
    assert [plain_text(node) for node in found(text, "em")] == [
        "注：收入*100%",
        "注意",
        "so",
        "quoted",
        "cited",
        "both",
    ]


@pytest.mark.parametrize(
    "text", ["单价***数量***折扣", "**单价***数量*折扣", "**单价*数量*折扣**", "**单价*****数量***折扣"]
)
def test_a_sum_keeps_its_stars_beside_bold(text):
    assert found(text, "strong")
    assert plain_text(parse(text)) == "单价*数量*折扣"


def test_struck_text_may_end_in_chinese_punctuation():
    assert [plain_text(node) for node in found("~~旧价。~~新价，约3~5天或6~7天", "s")] == ["旧价。"]


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        (
            "见https://a.example/x_y_z，以及（https://b.example/p?q=1）。",
            ["https://a.example/x_y_z", "https://b.example/p?q=1"],
        ),
        ("访问https://a.example了解更多", ["https://a.example"]),
        ("https://a.example/wiki/禅道。", ["https://a.example/wiki/禅道"]),
        ("(see https://a.example/Go_(game)).", ["https://a.example/Go_(game)"]),
        ("**https://a.example/x**很好", ["https://a.example/x"]),
        ("https://a.example/x[^1]\n\n[^1]: Note", ["https://a.example/x"]),
        ("[https://a.example](https://a.example)", ["https://a.example"]),
        ("setup.py, README.md, `https://a.example` and http://", []),
    ],
)
def test_a_bare_link_ends_where_the_sentence_goes_on(text, addresses):
    assert [plain_text(node) for node in found(text, "link")] == addresses


def test_no_footnote_is_lost():
    text = "Claim[^b] again[^b]\n\n[^a]: Uncited\n[^b]: https://a.example"
    assert [node.meta["id"] for node in found(text, "footnote_ref")] == [0, 0]
    assert [plain_text(node) for node in found(text, "footnote")] == ["https://a.example", "Uncited"]


def test_a_task_list_says_what_is_ticked():
    assert [node.meta.get("checked") for node in found("- [x] a\n- [ ] b\n- c", "list_item")] == [True, False, None]


def test_html_is_text_except_a_line_break():
    assert plain_text(parse("<script>x</script> a<br>b")) == "<script>x</script> a b"


def test_formatting_nested_without_end_keeps_its_words():
    assert plain_text(parse("*" * 4000 + "deep" + "*" * 4000)) == "deep"
