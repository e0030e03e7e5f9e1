"""How soon a large PDF or workbook gives its first page, and how the cost grows with its size.

`python -m benchmarks.suites.documents --cpu` suits a busy machine: it counts processor time, the parser's included.
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter

from benchmarks.rig import Figure
from benchmarks.suites.width import cpu_seconds
from crewboard.documents import text_pages
from crewboard.documents.reading import CUT_SHORT, Documents
from tests.support import documents

TIMES = 3


def pdf(folder, pages):
    """Each page has a heading, 350 words and a table of 10 rows."""
    page = "[= Part #number \n #lorem(350) #table(columns: 4, ..range(40).map(cell => str(cell * number)))]"
    source = f"#for number in range({pages}) {{ pagebreak(weak: true); {page} }}"
    return documents.pdf(folder / f"{pages}.pdf", source)


def workbook(folder, rows):
    """Each row has eight cells: three texts, of which one is unique, a date, a percentage and three numbers."""
    path = folder / f"{rows}.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.set_column("D:D", 12, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.set_column("E:E", 12, book.add_format({"num_format": "0.0%"}))
        for row in range(rows):
            day = date(2024, 1, 1) + timedelta(days=row % 700)
            texts = [f"Order {row}", f"客户 {row % 900}", f"Region {row % 12}"]
            sheet.write_row(row, 0, [*texts, day, row % 97 / 100, row, row % 40, row * 1.37])
    return path


def first_page(path, clock):
    start = clock()
    with closing(Documents()) as opened:
        page = text_pages.page(opened.open(path), 1, 1, is_table=False)
    assert "More follows" in page
    return clock() - start


def whole(path, clock):
    """Return the time to read it all, and then to reach its last page again."""
    start = clock()
    with closing(Documents()) as opened:
        text = opened.open(path).read()
        parsed = clock()
        text_pages.page(opened.open(path), text.count("\n") - 5, 1, is_table=False)
        again = clock() - parsed
    assert CUT_SHORT not in text
    return parsed - start, again


def measure(clock=time.perf_counter):
    for make, size, unit in ((pdf, 100, "page PDF"), (workbook, 50_000, "row workbook")):
        with tempfile.TemporaryDirectory() as folder:
            small = make(Path(folder), size)
            large = make(Path(folder), size * 10)
            first_small = min(first_page(small, clock) for _ in range(TIMES))
            first_large = min(first_page(large, clock) for _ in range(TIMES))
            whole_small, again = min(whole(small, clock) for _ in range(TIMES))
            whole_large, _ = min(whole(large, clock) for _ in range(TIMES))
        yield Figure(f"A {size:,}-{unit}: its first page", first_small * 1000, "ms", under=2000)
        yield Figure("  at ten times the size", first_large / first_small, "x", under=10)
        yield Figure("  all of it", whole_small * 1000, "ms")
        yield Figure("  at ten times the size", whole_large / whole_small, "x", under=10)
        yield Figure("  its last page, once it is parsed", again * 1000, "ms")


if __name__ == "__main__":
    for figure in measure(cpu_seconds if "--cpu" in sys.argv else time.perf_counter):
        print(figure, flush=True)
