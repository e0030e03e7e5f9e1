"""`python -m benchmarks.peer.report [SVG]` prints the last comparison as Markdown, and draws its ratios."""

import json
import math
import sys
from pathlib import Path

from jinja2 import Template

from benchmarks.peer.results import RESULTS, ROOT, Comparison

LEFT, SPAN, TOP, PITCH = 350, 400, 56, 26


def markdown(rows):
    lines = ["| Work | Crewboard | Hermes | Ratio | Target |", "|---|--:|--:|--:|--:|"]
    lines += [f"| {' | '.join((row.name, *row.cells()))} |" for row in rows]
    lines += ["", "| Work | Method |", "|---|---|"]
    for method in dict.fromkeys(row.method for row in rows):
        lines.append(f"| {'; '.join(row.name for row in rows if row.method == method)} | {method} |")
    return "\n".join(lines)


def chart(rows):
    """Bars grow from 1x on a logarithmic axis. A ratio that is below 1 or infinite has only its label."""
    rows = sorted(rows, key=lambda row: -row.ratio)
    largest = max(10, *(max(row.ratio, row.target or 1) for row in rows if math.isfinite(row.ratio)))

    def x(ratio):
        return round(LEFT + SPAN * math.log(max(ratio, 1), largest), 1) if math.isfinite(ratio) else LEFT

    ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick <= largest]
    template = Template(Path(__file__).with_name("ratios.svg.j2").read_text(), autoescape=True, trim_blocks=True)
    return template.render(rows=rows, ticks=ticks, x=x, left=LEFT, width=LEFT + SPAN + 70, top=TOP, pitch=PITCH)


if __name__ == "__main__":
    results = json.loads(RESULTS.read_text())
    compared = [Comparison(**row) for row in results["comparisons"] if row["theirs"] is not None]
    if not compared:
        sys.exit(f"{RESULTS} has no figures of Hermes. Run make bench first.")
    if results["quick"] and not sys.argv[1:]:
        sys.exit(f"{RESULTS} is from a QUICK run, which is not for the docs. Name another file for its chart.")
    print(markdown(compared))
    Path(sys.argv[1] if sys.argv[1:] else ROOT / "docs" / "images" / "ratios.svg").write_text(chart(compared) + "\n")
