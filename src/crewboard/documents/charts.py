"""Charts as they are written in Markdown: a `chart` fence that holds a few settings and a table."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from crewboard.domain.errors import Invalid
from crewboard.domain.text import one_line

EXAMPLE = """```chart
type: bar
title: Revenue
unit: $ million
| Year | North | South |
|---|---|---|
| 2025 | 12.5 | 9 |
| 2026 | 14 | -1.5 |
```"""
MOST_SERIES = 6
MOST_VALUES = {"bar": 48, "line": 2400, "pie": 10}
LABEL_CHARS = 120
NO_FIGURE = ("", "-", "–", "—", "n/a")  # what a cell holds in place of a number
_SETTING = re.compile(r"(type|title|unit)\s*[:：]\s*(.*)", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?)([$€£¥]?)(-?)((?:[1-9]\d{0,2}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,12})?)(%?)")
_RULE = re.compile(r"[|: ]*-[-|: ]*")


class Value(NamedTuple):
    number: float
    text: str  # as it was written
    symbol: str  # a currency's sign, "%" or nothing


class Series(NamedTuple):
    name: str
    values: list[Value | None]


@dataclass(frozen=True)
class Chart:
    kind: str  # bar, line or pie
    title: str
    unit: str
    labels: list[str]
    series: list[Series]

    @property
    def values(self) -> list[Value]:
        return [value for series in self.series for value in series.values if value]


def parse_chart(text: str) -> Chart:
    """Read what is inside a `chart` fence. An error says how to put it right."""
    try:
        chart = _read(text)
        _check(chart)
    except Invalid as error:
        start = one_line(text, 80)
        raise Invalid(
            f'The chart "{start}" cannot be drawn. {error} A chart is written like this:\n{EXAMPLE}'
        ) from None
    return chart


def parse_number(text: str) -> Value | None:
    """Read a number as a table shows it, such as -1,200.5, $8 or 12%. Return None for other text."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip("* ")
    match = _NUMBER.fullmatch(plain)
    if not match:
        return None
    sign, currency, later_sign, digits, percent = match.groups()
    number = float(digits.replace(",", ""))
    if "-" in (sign, later_sign):
        number = -number
    return Value(number, plain.replace("-", "−"), currency + percent)


def axis(chart: Chart) -> list[Value]:
    """Return round marks that span the values. Bars start at zero, since their length is what is read."""
    numbers = [value.number for value in chart.values]
    low = min(numbers)
    high = max(numbers)
    is_far_from_zero = low > high / 2 or high < low / 2
    if chart.kind == "bar" or low == high or not is_far_from_zero:
        low = min(low, 0)
        high = max(high, 0)
    else:
        low -= (high - low) / 8  # room for the lowest point's figure, which goes below the line
    if low == high:
        high = 1
    least_step = (high - low) / 6
    power = math.floor(math.log10(least_step))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= least_step)
    decimals = max(0, -math.floor(math.log10(step)))
    symbol = max(value.symbol for value in chart.values)
    marks = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [_mark(index * step, decimals, symbol) for index in marks]


def _mark(number: float, decimals: int, symbol: str) -> Value:
    digits = f"{abs(number):,.{decimals}f}"
    text = digits + symbol if symbol == "%" else symbol + digits
    return Value(number, "−" + text if number < 0 else text, symbol)


def _read(text: str) -> Chart:
    settings = {}
    rows = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if setting := _SETTING.fullmatch(line):
            settings[setting[1].lower()] = _unquoted(setting[2])
        elif "|" not in line:
            raise Invalid(f'"{line[:60]}" is neither a setting (type, title or unit) nor a row of a table.')
        elif not _RULE.fullmatch(line):
            rows.append(_cells(line))
    if len(rows) < 2 or len(rows[0]) < 2:
        raise Invalid("It needs a table: a row of headings, then rows that each have a label and numbers.")
    headings, *body = rows
    for row in body:
        if len(row) != len(headings):
            raise Invalid(f'The row "{row[0]}" has {len(row)} cells, and the headings have {len(headings)}.')
    series = [
        Series(name, [_value(row[column], row[0]) for row in body]) for column, name in enumerate(headings[1:], start=1)
    ]
    labels = [row[0] for row in body]
    return Chart(settings.get("type", "").lower(), settings.get("title", ""), settings.get("unit", ""), labels, series)


def _unquoted(text: str) -> str:
    match = re.fullmatch(r'"([^"]*)"', text)
    return match[1] if match else text


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
    return [cell.replace("\\|", "|").replace("**", "").strip() for cell in cells]


def _value(cell: str, label: str) -> Value | None:
    value = parse_number(cell)
    if not value and cell.lower() not in NO_FIGURE:
        raise Invalid(
            f'"{cell}" in the row "{label}" is not a number. Write one like 1200.5, name its unit after "unit:", '
            "and leave a cell empty where there is no figure."
        )
    return value


def _check(chart: Chart) -> None:
    if chart.kind not in MOST_VALUES:
        raise Invalid('It needs the line "type: bar", "type: line" or "type: pie".')
    if not chart.values:
        raise Invalid("Its table has no numbers.")
    if len(chart.series) > MOST_SERIES:
        raise Invalid(f"It has more than {MOST_SERIES} columns of numbers. Split it into several charts.")
    if len(chart.labels) * len(chart.series) > MOST_VALUES[chart.kind]:
        raise Invalid(f"A {chart.kind} chart takes {MOST_VALUES[chart.kind]} values at most. Group the small ones.")
    names = [chart.title, chart.unit, *chart.labels, *(series.name for series in chart.series)]
    if max(map(len, names)) > LABEL_CHARS:
        raise Invalid(f"A title or label is over {LABEL_CHARS} characters. Shorten it.")
    if any("[^" in name for name in names):
        raise Invalid("It cannot hold a footnote. Cite the source in a sentence beside it.")
    symbols = sorted({value.symbol for value in chart.values} - {""})
    if len(symbols) > 1:
        raise Invalid(f"It mixes {' and '.join(symbols)} on one scale. Draw a chart for each.")
    if chart.kind == "pie":
        _check_pie(chart)


def _check_pie(chart: Chart) -> None:
    numbers = [value.number for value in chart.values]
    if len(chart.series) > 1:
        raise Invalid('A pie has one column of numbers. Use "type: bar" for several.')
    if len(numbers) < len(chart.labels) or min(numbers) < 0 or not any(numbers):
        raise Invalid('A pie shows parts of a whole, so none may be negative or missing. Use "type: bar".')
