"""Running Typst, in a folder that holds only the templates and what they are to draw."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import typst

from crewboard.documents.branding import COLOR, Branding
from crewboard.documents.charts import Chart
from crewboard.documents.pdf.body import Body, FindFile, chart_json
from crewboard.documents.pdf.fonts import check_fonts
from crewboard.documents.report_source import Source
from crewboard.domain.errors import Invalid
from crewboard.domain.language import Language, guess_language
from crewboard.domain.records import Json

LONG_PAGES = 5  # from here on, a report has a cover and contents
_PICTURE_PPI = 220
_PAGE_TREE = re.compile(rb"/Type\s*/Pages\s*/Count (\d+)")


class Typeset(NamedTuple):
    pdf: bytes
    pages: int
    has_cover: bool
    warnings: list[str]


def typeset(report: Source, branding: Branding, find_file: FindFile) -> Typeset:
    """Return the PDF, and what its author should know about it."""
    body = Body(report.markdown, report.title, find_file)
    images = dict(body.images)
    if branding.logo:
        images["logo.image"] = branding.logo
    language = report.written_in()
    given = {
        **_theme(branding.color, language),
        "title": report.title,
        "subtitle": report.subtitle,
        "brand": branding.name,
        "logo": "logo.image" if branding.logo else None,
        "blocks": body.blocks,
        "footnotes": body.footnotes,
        "uncited": body.uncited,
    }
    fonts = typst.Fonts()
    warnings = check_fonts(json.dumps(given, ensure_ascii=False), fonts) + body.warnings
    pdf = _compile("report.typ", {**given, "is_long": False}, images, fonts, "pdf")
    is_long = _page_count(pdf) >= LONG_PAGES
    if is_long:
        pdf = _compile("report.typ", {**given, "is_long": True}, images, fonts, "pdf")
    return Typeset(pdf, _page_count(pdf), is_long, list(dict.fromkeys(warnings)))


def chart_png(chart: Chart, color: str) -> bytes:
    """Draw a chart as a report does, with its title, 166 mm wide."""
    words = " ".join([chart.title, chart.unit, *chart.labels, *(series.name for series in chart.series)])
    fonts = typst.Fonts()
    check_fonts(words, fonts)
    given = {**_theme(color, guess_language(words)), "chart": chart_json(chart)}
    return _compile("picture.typ", given, {}, fonts, "png")


def image_png(image: bytes) -> bytes:
    """Return any image that a report takes as a PNG. Raise if it is not one."""
    given = {**_theme(COLOR, Language("en")), "image": "0.image"}
    return _compile("picture.typ", given, {"0.image": image}, typst.Fonts(), "png")


def _theme(color: str, language: Language) -> Json:
    return {"color": color, "language": language.code, "region": language.region}


def _compile(
    template: str, given: Json, images: Mapping[str, bytes], fonts: typst.Fonts, form: Literal["pdf", "png"]
) -> bytes:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file in Path(__file__).parent.glob("*.typ"):
            shutil.copy(file, folder)
        for image, data in images.items():
            (folder / image).write_bytes(data)
        (folder / "given.json").write_text(json.dumps(given))
        try:
            made = typst.compile(str(folder / template), root=name, font_paths=fonts, format=form, ppi=_PICTURE_PPI)
        except typst.TypstError as error:
            hint = " Images must be PNG, JPEG, GIF, WebP or SVG." if images else ""
            raise Invalid(f"It could not be typeset: {error.message}.{hint}") from None
    assert isinstance(made, bytes)  # a picture is one page
    return made


def _page_count(pdf: bytes) -> int:
    return int(_PAGE_TREE.findall(pdf)[0])
