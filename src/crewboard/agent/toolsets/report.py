"""Branded reports, as PDF or Word files, and workbooks."""

import asyncio
from functools import partial
from pathlib import Path

from crewboard.agent import card_files, paths, vision
from crewboard.agent.branding import branding
from crewboard.agent.report_sources import keep_source, source_of
from crewboard.agent.tool_results import MOST_IMAGES, Image, ToolResult
from crewboard.agent.tools import CallingJob, Toolset, tool
from crewboard.agent.workbooks import write_workbook
from crewboard.documents.report_source import Source
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count, one_line

MOST_WARNINGS = 20


async def write_report(
    job: CallingJob,
    path: str,
    title: str = "",
    markdown: str = "",
    source: str = "",
    subtitle: str = "",
    language: str = "",
    brand: str = "",
    color: str = "",
    logo: str = "",
) -> ToolResult:
    """Write a PDF or Word report in your workspace. Give brand, color and logo only if your card asks for them.

    A chart's type is bar, line or pie, and each column of numbers is a series:
    ```chart
    type: bar
    title: Revenue
    unit: $ million
    | Year | North | South |
    |---|---|---|
    | 2026 | 14 | -1.5 |
    ```

    Args:
        path: Such as report.pdf or report.docx. Its source is kept beside it, with .md added.
        markdown: The body. It may have tables, charts, footnotes[^1], links, code, and your card's images.
        source: A source file, in place of title and markdown. To change a report, edit its source and give that.
        language: Such as de. Not needed for English, Chinese, Japanese or Korean.
        brand: The organisation's name.
        color: As #rrggbb.
        logo: An image in your workspace.
    """
    from crewboard.documents.pdf.typeset import typeset
    from crewboard.documents.word.docx import make_word

    if not path.lower().endswith((".pdf", ".docx")):
        raise Invalid(f"{path} must end in .pdf or .docx.")
    paths.writable(job, path)
    report = source_of(job, Source(markdown, title, subtitle, language, brand, color, logo), source)
    look = branding(job, report.brand, report.color, report.logo)
    find_file = partial(card_files.find, job)
    if path.lower().endswith(".docx"):
        word = await asyncio.to_thread(make_word, report, look, find_file)
        kept = _save(job, path, word.docx, report)
        return ToolResult("\n".join([f"Wrote {path}. Its source is {kept}.", *_warnings(word.warnings)]))
    made = await asyncio.to_thread(typeset, report, look, find_file)
    kept = _save(job, path, made.pdf, report)
    cover = " It is long, so it has a cover." if made.has_cover else ""
    lines = [f"Wrote {count(made.pages, 'page')} to {path}.{cover} Its source is {kept}.", *_warnings(made.warnings)]
    if not vision.can_see(job):
        return ToolResult("\n".join(lines))
    if made.pages > MOST_IMAGES:
        lines.append(f"The first {MOST_IMAGES} pages follow.")
    file = paths.writable(job, path)
    return ToolResult("\n".join(lines), await asyncio.to_thread(_pages, file, min(made.pages, MOST_IMAGES)))


def _save(job: CallingJob, path: str, data: bytes, report: Source) -> str:
    """Write the report and its source. Return the source's path."""
    kept = keep_source(job, path, report)
    paths.writable(job, path).save(data)
    return kept


def _warnings(warnings: list[str]) -> list[str]:
    lines = [f"Warning: {one_line(warning, 600)}" for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        lines.append(f"There are {len(warnings) - MOST_WARNINGS:,} more warnings.")
    return lines


def _pages(pdf: Path, last: int) -> list[Image]:
    from crewboard.documents.page_images import page_image

    return [Image(page_image(pdf, number)) for number in range(1, last + 1)]


TOOLSET = Toolset(tool(write_report), tool(write_workbook))
