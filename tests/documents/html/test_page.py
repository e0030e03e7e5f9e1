import pytest

from crewboard.documents.html.page import read

ADDRESS = "https://shop.test/plans"


def text(html):
    return read(html, ADDRESS).text


def test_price_cards_keep_their_prices_and_links():
    cards = [
        f"<div><h3>{name}</h3><p><s>$99</s> $9<sup>50</sup></p><a href=/{name}>Get started</a></div>" for name in "ABC"
    ]
    expected = [f"### {name}\n\n~~$99~~ $9^50\n\n[Get started](https://shop.test/{name})" for name in "ABC"]
    assert text("".join(cards)) == "\n\n".join(expected)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<img src=tick.png alt=Included>", "Included"),
        ("<svg aria-label='Not included'><path/></svg>", "Not included"),
        ("<svg><title>Yes</title><path/></svg>", "Yes"),
        ("<span aria-hidden=true>✓</span>", "✓"),
        ("<i class='fa fa-check'></i>", "[icon: fa fa-check]"),
        ("<input type=checkbox checked>", "[x]"),
        ("<p>a|b</p><p>c</p>", "a\\|b<br>c"),
        ("<a href=guide.pdf>Guide</a>", "[Guide](https://shop.test/guide.pdf)"),
    ],
)
def test_a_cell_says_what_it_shows(cell, expected):
    assert text(f"<table><tr><th>Plan<th>SSO<tr><td>Pro<td>{cell}</table>").endswith(f"| Pro | {expected} |")


def test_merged_cells_keep_the_columns_in_line():
    rows = "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year<tr><td>Pro<td>9<td>90"
    assert text(f"<table><caption>Prices</caption>{rows}</table>") == (
        "Prices\n\n| Plan | Price | Price |\n|---|---|---|\n| Plan | Month | Year |\n| Pro | 9 | 90 |"
    )


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<details><summary>Refunds?</summary>In 30 days.</details>", "Refunds?\nIn 30 days."),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        ("<pre>if a:\n    <b>b</b></pre>", "```\nif a:\n    b\n```"),
        ("<nav><a href=/>Home</a></nav><p>Body", "Body\n\n[Menus]\n[Home](https://shop.test/)"),
        ("<base href=/docs/><a href=a><h2>Card</h2>More</a>", "## Card\n\nMore\n[Link](https://shop.test/docs/a)"),
        ("<style>.was{text-decoration:line-through}</style><span class=was>$5</span>", "~~$5~~"),
        ("<table><tr><td>Side<td><table><tr><td>a<td>b</table></table>", "Side\n\n| a | b |\n|---|---|"),
        ("<style>.hidden{display:none}@media (x){.md\\:on{display:block}}</style><p class='hidden md:on'>a", "a"),
        ("<style>@media print{.ad{display:none}}</style><p class=ad>a", "a"),
        ("<div>" * 3000 + "deep", "deep"),
    ],
    ids=range(10),
)
def test_what_a_reader_sees_is_kept(html, expected):
    assert text(html) == expected


def test_what_a_reader_does_not_see_is_left_out():
    html = """<style>.off, #x { display: none }</style><p>Shown</p><script>a</script><template>b</template><!-- c -->
        <p hidden>d<p style="DISPLAY: none">e<p class=off>f<p id=x>g</p><input type=hidden value=h><dialog>i</dialog>"""
    assert text(html) == "Shown"
    assert "may need a browser" in text(f"<p>Loading<div hidden>{'word ' * 100}</div>")


def test_the_title_is_given_once():
    assert read("<title>Plans | Shop</title><h1>Plans</h1>", ADDRESS)[:2] == ("# Plans", "")
    assert read("<title>Plans for 2026</title><h1>Plans</h1>", ADDRESS).title == "Plans for 2026"


def test_dates_are_those_that_the_page_declares():
    html = """<meta name=PubDate content="2026年3月1日"><p>Founded 1999-01-01.
        <script type="application/ld+json">{"@graph": [{"dateModified": "2026-04-02T10:00:00Z"}]}</script>"""
    assert read(html, ADDRESS)[2:] == ("2026-03-01", "2026-04-02")
    assert read("<meta name=date content=2026-13-45><p>1999-01-01", ADDRESS)[2:] == (None, None)


def test_a_table_whose_merged_cells_cover_a_vast_grid_is_given_as_lines():
    html = "<table><tr>" + "<td colspan=100 rowspan=0>a" * 500 + "<tr><td>b" * 500
    assert text(html).split() == ["a"] * 500 + ["b"] * 500
