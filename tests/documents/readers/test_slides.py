from tests.support.documents import links, office, xml


def shape(text, role="body"):
    placeholder = f'<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
    return f"<p:sp>{placeholder}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"


def slide(root, shapes):
    return xml(root, f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")


def test_slides_come_in_their_order_with_notes_and_comments(parsed, tmp_path):
    order = '<p:sldIdLst><p:sldId id="1" r:id="slide2"/><p:sldId id="2" r:id="slide1"/></p:sldIdLst>'
    parts = {
        "deck.xml": xml("p:presentation", order),
        "_rels/deck.xml.rels": links(slide1="1.xml", slide2="2.xml"),
        "1.xml": slide("p:sld", shape("Spare")).replace("<p:sld ", '<p:sld show="0" '),
        "2.xml": slide("p:sld", f"<p:grpSp>{shape('增长')}</p:grpSp>" + shape("Plan", "title")),
        "_rels/2.xml.rels": links(notesSlide="notes.xml", comments="comments.xml"),
        "notes.xml": slide("p:notes", shape("Pause here") + shape("1", "sldNum")),
        "comments.xml": xml("p:cmLst", "<p:cm><p:text>Source?</p:text></p:cm>"),
    }
    text = parsed(office(tmp_path / "a.pptx", "deck.xml", parts))
    assert [line for line in text.splitlines() if line] == [
        "[Slide 1 of 2]",
        "# Plan",
        "增长",
        "[Speaker notes]",
        "Pause here",
        "[Comment: Source?]",
        "[Slide 2 of 2, hidden]",
        "Spare",
    ]
