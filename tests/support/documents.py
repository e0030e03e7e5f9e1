"""Small documents for tests and benchmarks."""

import io
import zipfile

import typst
from PIL import Image

OFFICE = "http://schemas.openxmlformats.org"
NAMESPACES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:r="{OFFICE}/officeDocument/2006/relationships" '
    f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" '
    f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
)


def png(colour="red"):
    data = io.BytesIO()
    Image.new("RGB", (60, 85), colour).save(data, "PNG")
    return data.getvalue()


def pdf(path, source):
    path.write_bytes(typst.compile(source.encode()))
    return path


def scan(path, pages=1):
    """A PDF whose pages are pictures."""
    page = Image.new("RGB", (600, 850), "grey")
    page.save(path, "PDF", save_all=True, append_images=[page] * (pages - 1))
    return path


def xml(root, content):
    return f"<{root} {NAMESPACES}>{content}</{root}>"


def links(**targets):
    """Each link's id is its kind, with a number after it if need be."""
    listed = "".join(
        f'<Relationship Id="{name}" Type="{OFFICE}/{name.rstrip("0123456789")}" Target="{target}"/>'
        for name, target in targets.items()
    )
    return f"<Relationships>{listed}</Relationships>"


def office(path, main, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("_rels/.rels", links(officeDocument=main))
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def word(path, body, **related):
    parts = {f"word/{kind}.xml": xml(f"w:{kind}", content) for kind, content in related.items()}
    parts["word/document.xml"] = xml("w:document", f"<w:body>{body}</w:body>")
    parts["word/media/image1.png"] = png()
    targets = {kind: f"{kind}.xml" for kind in related}
    parts["word/_rels/document.xml.rels"] = links(image="media/image1.png", **targets)
    return office(path, "word/document.xml", parts)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{run(text)}</w:p>"
