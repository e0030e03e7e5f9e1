"""The `report` toolset's tool for Excel workbooks."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import BaseModel

from crewboard.agent import card_files, paths
from crewboard.agent.branding import branding
from crewboard.agent.tools import CallingJob
from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.text import count

if TYPE_CHECKING:
    from crewboard.documents.workbook.sheets import Sheet

MOST_SHEETS = 100
NO_RESULTS = (
    "Formulas are not checked, and have no result until a spreadsheet program opens the file. "
    "A preview shows them empty, so give the main figures in your summary too."
)


class GivenSheet(BaseModel, extra="forbid"):
    name: str
    rows: list[list[str | int | float | bool | None]] = []
    csv: str = ""
    encoding: str = ""
    formulas: list[str] = []


async def write_workbook(job: CallingJob, path: str, sheets: list[GivenSheet]) -> str:
    """Write an Excel workbook in your workspace.

    Args:
        path: Such as prices.xlsx.
        sheets: Each has rows, headings first, or the path of a csv file. Write dates as 2026-03-31. A cell is never
            a formula. Only if your card asks for formulas, list them for empty cells: "B9=SUM(B2:B8)", or
            "D2:D8=B{row}*C{row}".
    """
    from crewboard.documents.workbook.xlsx import make_workbook

    if not path.lower().endswith(".xlsx"):
        raise Invalid(f"{path} must end in .xlsx.")
    if not 1 <= len(sheets) <= MOST_SHEETS:
        raise Invalid(f"A workbook takes 1 to {MOST_SHEETS} sheets.")
    paths.writable(job, path)
    lines = [f"Wrote {count(len(sheets), 'sheet')} to {path}."]
    made = await asyncio.to_thread(make_workbook, _read(job, sheets, lines), branding(job))
    paths.writable(job, path).save(made)
    if any(sheet.formulas for sheet in sheets):
        lines.append(NO_RESULTS)
    return "\n".join(lines)


def _read(job: CallingJob, sheets: list[GivenSheet], lines: list[str]) -> Iterator["Sheet"]:
    """Yield the sheets one at a time, to bound memory, and add to `lines` what there is to say of each."""
    from crewboard.documents.workbook.csv_files import read_csv
    from crewboard.documents.workbook.sheets import make_sheet

    for given in sheets:
        if given.csv and given.rows:
            raise Invalid(f'Give the sheet "{given.name}" either rows or csv, not both.')
        if given.csv:
            file = card_files.find(job, given.csv)
            if not file:
                raise NotFound(f"There is no file {given.csv}.")
            table = read_csv(file, given.encoding)
            lines += table.notes
            sheet = make_sheet(given.name, table.rows, given.formulas, table.has_decimal_comma)
        else:
            sheet = make_sheet(given.name, given.rows, given.formulas)
        lines.append(f"{sheet.name}: {count(sheet.data_rows - 1, 'row')} under {count(len(sheet.columns), 'heading')}.")
        yield sheet
