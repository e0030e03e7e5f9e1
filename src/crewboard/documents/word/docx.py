"""A report as a .docx file. It is made from the same tree as the PDF, so both say and warn of the same things."""

import io
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from crewboard.documents.branding import Branding, text_color
from crewboard.documents.pdf.body import Body, FindFile
from crewboard.documents.report_source import Source
from crewboard.documents.word.blocks import Blocks, Place
from crewboard.documents.word.parts import render
from crewboard.documents.word.pictures import picture
from crewboard.documents.word.runs import Runs, note_bookmark, run
from crewboard.domain.language import Language

_PARTS = {
    "[Content_Types].xml": "content_types.xml",
    "_rels/.rels": "package_links.xml",
    "docProps/core.xml": "properties.xml",
    **{
        f"word/{name}.xml": f"{name}.xml"
        for name in ("document", "styles", "numbering", "footnotes", "settings", "header", "footer")
    },
}
_PARTS_WITH_LINKS = ("document", "footnotes", "header")
_LOGO_POINTS = (140, 24)
# These come with Windows or Office. Where one is missing, the language tells a program which font to use in its place.
_EAST_ASIAN_FONTS = {
    "zh-CN": "Microsoft YaHei",
    "zh-TW": "Microsoft JhengHei",
    "zh-HK": "Microsoft JhengHei",
    "ja-JP": "Yu Gothic",
    "ko-KR": "Malgun Gothic",
}
_NOTE_MARK = '<w:r><w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr><w:footnoteRef/></w:r>'


class WordFile(NamedTuple):
    docx: bytes
    warnings: list[str]


def make_word(report: Source, branding: Branding, find_file: FindFile) -> WordFile:
    """Return the Word file, and what its author should know about it."""
    body = Body(report.markdown, report.title, find_file)
    language = report.written_in()
    runs = Runs(body.images)
    blocks = Blocks(runs, branding.color)
    text = blocks.of(body.blocks, Place())
    footnotes, last_notes = _notes(body, runs, blocks)
    east_asian = _east_asian(language)
    given = {
        "report": report,
        "brand": branding.name,
        "color": branding.color[1:],
        "accent": text_color(branding.color)[1:],
        "logo": runs.drawing(picture(branding.logo), branding.name, *_LOGO_POINTS) if branding.logo else "",
        "language": "en-US" if east_asian.startswith(language.code) else "-".join(filter(None, language)),
        "east_asian": east_asian,
        "east_asian_font": _EAST_ASIAN_FONTS[east_asian],
        "text": text + last_notes,
        "footnotes": footnotes,
        "numberings": blocks.numberings,
    }
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as package:
        for name, template in _PARTS.items():
            package.writestr(name, render(template, **given))
        for part in _PARTS_WITH_LINKS:
            links = render("links.xml", part=part, links=runs.links, pictures=runs.pictures)
            package.writestr(f"word/_rels/{part}.xml.rels", links)
        for number, image in enumerate(runs.pictures, start=1):
            package.writestr(f"word/media/{number}.{image.suffix}", image.data)
    return WordFile(output.getvalue(), list(dict.fromkeys(body.warnings)))


def _notes(body: Body, runs: Runs, blocks: Blocks) -> tuple[dict[int, str], str]:
    """Return the footnotes by number, and the notes that the text does not cite, which stand at its end."""
    cited = len(runs.note_numbers)
    for note in range(len(body.footnotes)):
        runs.note_numbers.setdefault(note, len(runs.note_numbers) + 1)
    footnotes = {}
    last_notes = ""
    for note, number in runs.note_numbers.items():
        nodes = body.footnotes[note]["children"]
        if number <= cited:
            footnotes[number] = blocks.marked(nodes, Place("FootnoteText"), _NOTE_MARK + run(" "))
        else:
            mark = note_bookmark(number, run(str(number), "FootnoteReference"))
            last_notes += blocks.marked(nodes, Place("FootnoteText"), mark + run(" "))
    return footnotes, last_notes


def _east_asian(language: Language) -> str:
    """Return the language that Chinese characters are taken to be in."""
    known = [tag for tag in _EAST_ASIAN_FONTS if tag.startswith(language.code + "-")]
    exact = f"{language.code}-{language.region}"
    if exact in known:
        return exact
    return known[0] if known else "zh-CN"
