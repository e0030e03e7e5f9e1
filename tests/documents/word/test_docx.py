import io
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from PIL import Image

from crewboard.documents.branding import Branding
from crewboard.documents.report_source import Source
from crewboard.documents.word.docx import make_word
from crewboard.domain.errors import Invalid

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def parts(markdown, file=None):
    """Every XML part of the file, each of which must be well formed."""
    made = make_word(Source(markdown, "A <title> & \x0b"), Branding("R&D", "#ffff00"), lambda name: file)
    package = ZipFile(io.BytesIO(made.docx))
    names = [name for name in package.namelist() if "/media/" not in name]
    return {name.split("/")[-1]: ElementTree.fromstring(package.read(name)) for name in names}


def values(part, tag, attribute="val"):
    return [element.get(W + attribute) for element in part.iter(W + tag)]


def words(part):
    return "".join(text.text or "" for text in part.iter(W + "t"))


def test_headings_lists_and_tables_are_words_own():
    file = parts("## 结论\n### B\n3. c\n   - [x] d\n\ntext <w:p>\n\n1. e\n\n| H |\n|---|\n| 1 |")
    document = file["document.xml"]
    assert values(document, "pStyle")[:3] == ["Title", "Heading1", "Heading2"]
    assert set(values(document, "pStyle")) <= set(values(file["styles.xml"], "style", "styleId"))
    lists = list(file["numbering.xml"].iter(W + "abstractNum"))
    used = [lists[int(number) - 1] for number in values(document, "numId")]
    marks = [(values(one, "lvlText")[0], values(one, "start")[0]) for one in used]
    assert marks == [("%1.", "3"), ("☑", "1"), ("%1.", "1")]
    assert len(values(document, "tblHeader")) == 1
    assert "text <w:p>" in words(document)
    assert "ffff00" not in values(file["styles.xml"], "color")


def test_no_footnote_is_lost_or_repeated():
    file = parts("A[^a] b[^a]\n\n[^a]: [First](https://example.com/?a&b)[^b]\n[^b]: Inner[^a]\n[^c]: Uncited")
    assert values(file["document.xml"], "footnoteReference", "id") == ["1"]
    assert words(file["document.xml"]).endswith("A b12 Inner13 Uncited")
    assert words(file["footnotes.xml"]) == " First (https://example.com/?a&b)2"
    assert [link.get("Target") for link in file["footnotes.xml.rels"]] == ["https://example.com/?a&b"]


def test_a_photo_is_upright_and_a_damaged_one_is_refused(tmp_path):
    photo = tmp_path / "photo.jpg"
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (200, 100)).save(photo, exif=turned)
    size = parts("![](photo.jpg)", photo)["document.xml"].find(".//{*}extent")
    assert int(size.get("cy")) == 2 * int(size.get("cx"))
    photo.write_bytes(photo.read_bytes()[:-100])
    with pytest.raises(Invalid, match="damaged"):
        parts("![](photo.jpg)", photo)
