import pytest

from tests.support import documents
from tests.support.documents import paragraph, run


@pytest.fixture
def read(parsed, tmp_path):
    return lambda body, **related: parsed(documents.word(tmp_path / "a.docx", body, **related)).strip()


def test_changes_comments_notes_and_headers_are_shown(read):
    body = (
        f'<w:p>{run("Pay in ")}<w:del w:author="Ada"><w:r><w:delText>30</w:delText></w:r></w:del>'
        f'<w:ins w:author="张三">{run("60")}</w:ins>{run(" days")}'
        '<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r></w:p>'
    )
    text = read(
        body,
        header=paragraph("机密"),
        footnotes=f'<w:footnote w:id="2">{paragraph("Working days.")}</w:footnote>',
        comments=f'<w:comment w:id="0" w:author="Bo">{paragraph("Too long")}</w:comment>',
    )
    assert text == (
        "[Page header: 机密]\n"
        "Pay in [Deleted by Ada: 30][Inserted by 张三: 60] days[^2] [Comment by Bo: Too long]\n\n"
        "[^2]: Working days."
    )


def test_clauses_have_the_numbers_that_word_shows(read):
    def level(depth, style, text):
        settings = f'<w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    levels = level(0, "chineseCounting", "第%1条") + level(1, "lowerRoman", "(%2)")
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    heading = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="0"/></w:pPr>'
    title = paragraph("T", '<w:pStyle w:val="1"/>')
    item = paragraph("x", '<w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr>')
    styles = f'<w:style w:styleId="1">{heading}</w:style>'
    text = read(title + item + item + title + item, numbering=numbering, styles=styles)
    assert text.split("\n\n") == ["# 第一条 T", "(i) x", "(ii) x", "# 第二条 T", "(i) x"]
    assert read(item + title, numbering=numbering, styles=styles) == "(i) x\n\n# 第二条 T"


def test_merged_cells_keep_the_columns_in_line(read):
    def cell(text, settings=""):
        return f"<w:tc><w:tcPr>{settings}</w:tcPr>{paragraph(text)}</w:tc>"

    rows = [
        cell("Place", '<w:gridSpan w:val="2"/>') + cell("Sales"),
        cell("East", '<w:vMerge w:val="restart"/>') + cell("a|b") + cell("1"),
        cell("", "<w:vMerge/>") + f"<w:sdt><w:sdtContent>{cell('c')}</w:sdtContent></w:sdt>" + cell("2"),
    ]
    assert read(f"<w:tbl><w:tr>{'</w:tr><w:tr>'.join(rows)}</w:tr></w:tbl>").splitlines() == [
        "| Place | [merged with left] | Sales |",
        "|---|---|---|",
        "| East | a\\|b | 1 |",
        "| East [merged with above] | c | 2 |",
    ]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (run(10) + '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>', "10<sup>6</sup>"),
        ("<w:r><w:rPr><w:strike/></w:rPr><w:t>void</w:t></w:r>", "~~void~~"),
        ('<w:r><w:rPr><w:strike w:val="0"/></w:rPr><w:t>valid</w:t></w:r>', "valid"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="0052"/></w:r>', "☑"),
        ('<w:r><w:drawing><a:blip r:embed="image"/></w:drawing></w:r>', "[Image 1: a picture]"),
        (f"<w:r><w:pict><w:txbxContent>{paragraph('Aside')}</w:txbxContent></w:pict></w:r>", "[Text box: Aside]"),
    ],
)
def test_what_changes_the_meaning_is_kept(content, shown, read):
    assert read(f"<w:p>{content}</w:p>") == shown
