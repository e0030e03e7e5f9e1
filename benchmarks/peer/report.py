"""The results as Markdown and a chart. `python -m benchmarks.peer.report` makes both again from the last run."""

import json
import math
from pathlib import Path

from jinja2 import Template

from benchmarks.peer.results import RESULTS, ROOT, Comparison

LEFT, SPAN, TOP, PITCH = 420, 400, 56, 26
TICKS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


def markdown(rows, peers):
    lines = ["| Work | Peer | Crewboard | The peer | Ratio | Target |", "|---|---|--:|--:|--:|--:|"]
    lines += [f"| {' | '.join((row.name, row.peer, *row.cells()))} |" for row in rows]
    lines += ["", "| Peer | Set-up |", "|---|---|"]
    lines += [f"| {peer} | {setup} |" for peer, setup in peers.items()]
    lines += ["", "| Work | Method |", "|---|---|"]
    for method in dict.fromkeys(row.method for row in rows):
        names = dict.fromkeys(row.name for row in rows if row.method == method)
        lines.append(f"| {'; '.join(names)} | {method} |")
    return "\n".join(lines)


def chart(rows):
    """Bars grow from 1x on a logarithmic axis. A ratio that is 0 or infinite has only its label."""
    rows = sorted(rows, key=lambda row: -row.ratio)
    shown = [1, 10, *(value for row in rows for value in (row.ratio, row.target) if value and math.isfinite(value))]
    smallest, largest = min(shown), max(shown)

    def x(ratio):
        ratio = ratio if ratio in (*shown, *ticks) else 1
        return round(LEFT + SPAN * math.log(ratio / smallest, largest / smallest), 1)

    ticks = [tick for tick in TICKS if smallest <= tick <= largest]
    template = Template(Path(__file__).with_name("ratios.svg.j2").read_text(), autoescape=True, trim_blocks=True)
    return template.render(rows=rows, ticks=ticks, x=x, left=LEFT, width=LEFT + SPAN + 70, top=TOP, pitch=PITCH)


def report():
    """Print the Markdown, and draw the chart. Only a whole run replaces the chart in the docs."""
    results = json.loads(RESULTS.read_text())
    compared = [Comparison(**row) for row in results["comparisons"] if row["peer"]]
    if not compared:
        return
    picture = ROOT / "docs" / "images" / "ratios.svg" if results["whole"] else RESULTS.with_suffix(".svg")
    picture.write_text(chart(compared) + "\n")
    print(f"\n{markdown(compared, results['peers'])}\n\nThe chart is {picture}.")


if __name__ == "__main__":
    report()
