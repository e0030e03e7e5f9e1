import io

import pytest
from PIL import Image

from crewboard.documents.charts import EXAMPLE, axis, parse_chart
from crewboard.documents.pdf.typeset import chart_png
from crewboard.domain.errors import Invalid


def written(kind, *cells):
    return f"type: {kind}\n| Name | Amount |\n|---|---|\n" + "".join(f"| row | {cell} |\n" for cell in cells)


def test_a_chart_is_read_as_people_and_models_write_it():
    chart = parse_chart(
        'Type: Bar\r\n\r\ntitle：利润：分季度\r\nunit: "万元"\r\n'
        "季度 | 甲 | 乙\r\n一 | **1,200.5** | −３\r\n二 | N/A | -$4"
    )
    assert (chart.kind, chart.title, chart.unit, chart.labels) == ("bar", "利润：分季度", "万元", ["一", "二"])
    assert [value.number for value in chart.values] == [1200.5, -3, -4]
    assert chart.series[0].values[1] is None


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (written("donut", 1), '"type: pie"'),
        ('{"type": "bar"}', "neither a setting"),
        ("type: bar", "needs a table"),
        (written("bar", "1.2M"), '"1.2M" in the row "row" is not a number'),
        (written("bar", "1,5"), "not a number"),
        (written("bar", "0,125"), "not a number"),
        (written("bar", "nan"), "not a number"),
        (written("bar", "1 | 2"), "has 3 cells"),
        (written("bar", "-"), "no numbers"),
        (written("bar", "$1", "2%"), "mixes $ and %"),
        (written("bar", *range(49)), "48 values at most"),
        (written("pie", 1, -1), "negative or missing"),
        ("title: Sales[^1]\n" + written("bar", 1), "cannot hold a footnote"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_how_to_write_it(text, advice):
    with pytest.raises(Invalid) as refusal:
        parse_chart(text)
    assert advice in str(refusal.value)
    assert EXAMPLE in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        (written("bar", 98, 100), "0 20 40 60 80 100"),
        (written("line", "78%", "91%"), "75% 80% 85% 90% 95%"),
        (written("bar", "-$1500", "$900"), "−$1,500 −$1,000 −$500 $0 $500 $1,000"),
        (written("line", 1071, 1093, 1071), "1,065 1,070 1,075 1,080 1,085 1,090 1,095"),
        (written("line", 0, 0), "0.0 0.2 0.4 0.6 0.8 1.0"),
    ],
)
def test_the_axis_has_round_marks_and_bars_start_at_zero(text, marks):
    assert " ".join(mark.text for mark in axis(parse_chart(text))) == marks


def in_brand_colour(text):
    """Return a mask of the chart's red pixels."""
    image = Image.open(io.BytesIO(chart_png(parse_chart(text), "#ff0000"))).convert("RGB")
    red, green, _ = image.split()
    return Image.composite(
        red.point(lambda value: 255 * (value == 255)),
        Image.new("L", image.size),
        green.point(lambda value: 255 * (value == 0)),
    )


@pytest.mark.parametrize("label", ["row", "a label so long that the bars lie down " * 3])
def test_bars_are_in_proportion_and_a_negative_one_goes_the_other_way(label):
    mask = in_brand_colour(written("bar", 30, -10).replace("row", label))
    mask = mask.crop(mask.getbbox())
    if label != "row":
        mask = mask.transpose(Image.Transpose.ROTATE_90)
    _, top, _, zero = mask.crop((0, 0, 5, mask.height)).getbbox()
    _, also_zero, _, bottom = mask.crop((mask.width - 5, 0, mask.width, mask.height)).getbbox()
    assert also_zero == pytest.approx(zero, abs=5)
    assert (zero - top) / (bottom - also_zero) == pytest.approx(3, rel=0.04)


def test_a_slice_is_its_share_of_the_pie():
    quarter = in_brand_colour(written("pie", 1, 3)).histogram()[255]
    whole = in_brand_colour(written("pie", 1)).histogram()[255]
    assert quarter / whole == pytest.approx(0.25, abs=0.01)
