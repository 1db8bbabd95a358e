import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from kvqa.errors import InputError
from kvqa.knowledge.documents import Document
from kvqa.knowledge.documents.reading.files import read_document
from kvqa.knowledge.documents.sentences import PASSAGE_WORDS

DESCALE = "Descale it with citric acid on the first Monday of every month, and rinse it twice before the next use."
CRUMBS = "Empty the crumb tray daily."
OUTLINE = [(("Kitchen", "Kettle"), f"It holds 1.5 l. {DESCALE}"), (("Kitchen", "Toaster"), CRUMBS)]


def passages(path):
    document, _ = read_document(path)
    return [document.passage(number) for number in range(len(document))]


def outline(path):
    return [(headings, " ".join(text for text, _ in sentences)) for headings, sentences in passages(path)]


def origins(path):
    return {text: origin for passage in passages(path) for text, origin in passage.sentences}


def printed(path, *pages, size=11):
    """A PDF of bare lines in one type."""
    canvas = Canvas(str(path))
    for page in pages:
        canvas.setFont("Helvetica", size)
        for number, line in enumerate(page.split("\n")):
            canvas.drawString(40, 800 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return path


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", f"# Kitchen\n\n## Kettle\n\nIt holds **1.5 l**.\n{DESCALE}\n\n## Toaster\n{CRUMBS}", 6),
        ("a.md", f"---\ntitle: Kitchen\n---\n**Kettle**\n\nIt holds 1.5 l.\n{DESCALE}\n\n**Toaster**\n\n{CRUMBS}", 7),
        ("a.txt", f"Kitchen\n=======\n\nKettle\n------\nIt holds 1.5 l.\n{DESCALE}\n\nToaster\n---\n{CRUMBS}", 7),
        ("a.txt", f"Kitchen\n\nKettle\nIt holds 1.5 l.\n{DESCALE}\n\nToaster\n\n{CRUMBS}", 5),
        (
            "a.html",
            "<title>Kitchen</title><nav>Home</nav><script>x</script>\n<h2>Kettle</h2><p>It <!-- no -->holds <b>1.5"
            f"</b>&nbsp;l.\n{DESCALE}<p hidden>Old.</p><h2>Toaster</h2><div>{CRUMBS}</div>",
            3,
        ),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_text_gives_headings_and_lines(write, name, text, line, encoding, end):
    path = write(name, text.replace("\n", end).encode(encoding))
    assert outline(path) == OUTLINE
    assert origins(path)[DESCALE] == f"{name}:{line}"


def test_pdf_gives_headings_and_pages(tmp_path):
    styles = getSampleStyleSheet()
    parts = [("Kitchen", "Title"), ("Kettle", "Heading2"), (OUTLINE[0][1], "BodyText")]
    parts += [("Toaster", "Heading2"), (CRUMBS, "BodyText")]
    story = [Paragraph(text, styles[style]) for text, style in parts]
    SimpleDocTemplate(str(path := tmp_path / "a.pdf")).build([*story[:3], PageBreak(), *story[3:]])
    assert outline(path) == OUTLINE
    assert origins(path)[CRUMBS] == "a.pdf:page 2"


def test_pdf_in_one_type_gives_headings(tmp_path):
    text = f"Kitchen\nKettle\nIt holds 1.5 l. {DESCALE.replace(', ', ',' + chr(10))}\nToaster\n{CRUMBS}"
    assert outline(printed(tmp_path / "a.pdf", text)) == OUTLINE


def test_sentence_runs_over_pages_without_their_headers_and_numbers(tmp_path):
    bodies = ["Plug it in. Fill it with", "cold water only. Switch it on.", "Wait."]
    path = printed(tmp_path / "a.pdf", *(f"Acme Ltd\n{body}\nPage {n} of 3" for n, body in enumerate(bodies, 1)))
    assert origins(path) == {
        "Plug it in.": "a.pdf:page 1",
        "Fill it with cold water only.": "a.pdf:page 1",
        "Switch it on.": "a.pdf:page 2",
        "Wait.": "a.pdf:page 3",
    }


def test_scan_is_read_but_not_from_an_upload(tmp_path):
    page = Image.new("RGB", (1200, 400), "white")
    ImageDraw.Draw(page).text((60, 150), CRUMBS, "black", ImageFont.load_default(40))
    page.save(path := tmp_path / "scan.pdf")
    assert origins(path) == {CRUMBS: "scan.pdf:page 1"}
    assert "read as scans" in read_document(path)[1][0]
    with pytest.raises(InputError, match="scans are not read"):
        read_document(path, read_scans=False)


def test_word_gives_headings_and_paragraphs(tmp_path):
    document = docx.Document()
    document.add_heading("Kitchen", 0)
    document.add_heading("Kettle", 1)
    document.add_paragraph(OUTLINE[0][1])
    document.add_heading("Toaster", 1)
    document.add_paragraph(CRUMBS)
    document.save(path := tmp_path / "a.docx")
    assert outline(path) == OUTLINE
    assert origins(path)[CRUMBS] == "a.docx:paragraph 5"


def test_word_accepts_changes_and_cites_its_pages(tmp_path):
    document = docx.Document()
    runs = (
        '<w:r><w:t xml:space="preserve">Boil it. </w:t></w:r><w:r><w:lastRenderedPageBreak/><w:t>Wait </w:t></w:r>'
        "<w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins><w:r><w:t>five</w:t></w:r></w:ins>"
        "<w:hyperlink><w:r><w:tab/><w:t>minutes.</w:t></w:r></w:hyperlink>"
    )
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Fuse", "13 A"], strict=True):
        cell.text = text
    document.save(path := tmp_path / "a.docx")
    assert origins(path) == {
        "Boil it.": "a.docx:page 1",
        "Wait five minutes.": "a.docx:page 2",
        "Fuse: 13 A": "a.docx:page 2",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "|Item|Size|Fuse|\n|-|-|-|\n|Kettle|2 l|13 A|"),
        ("a.html", "<table><tr><th>Item<th>Size<th>Fuse\n\n<tr><td>Kettle<td><p>2</p>l<td>13 A</table>"),
    ],
)
def test_table_row_carries_its_headers(write, name, text):
    assert origins(write(name, text))["Kettle; Size: 2 l; Fuse: 13 A"] == f"{name}:3"


def test_list_stays_with_its_lead(write):
    [passage] = passages(write("a.md", "Pack these:\n\n- a [map](x.html)\n- ~~a flask~~ a torch"))
    assert passage.sentences == (("Pack these:", "a.md:1"), ("a map", "a.md:3"), ("a torch", "a.md:4"))


def test_nothing_of_a_long_paragraph_is_lost(write):
    text = " ".join(f"Step {number} takes approx. two hours." for number in range(2000)) + " Word" * 500
    found = [body for _, body in outline(write("a.md", text))]
    assert " ".join(found) == text
    assert max(len(body.split()) for body in found) < 2 * PASSAGE_WORDS


def test_packed_document_is_the_same(write):
    document, _ = read_document(write("a.md", "# Kettle\n\n## Care\n\nRinse it."))
    assert Document.unpack(document.pack()).passage(0) == (("Kettle", "Care"), (("Rinse it.", "a.md:5"),))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", b"PK\x03\x04 cut short", "not a readable Word document"),
        ("a.md", b" \n", "no text"),
        ("a.html", b"<!-- only this -->", "no text"),
        ("a.html", b'<meta name="generator" content="kvqa"><p>An answer.', "own reports"),
        ("a.md", b"\x00\x01\x02\x03" * 9, "not a text file"),
    ],
)
def test_unreadable_file_is_named_with_the_cause(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_document(write(name, content))


def test_pdf_with_a_password_is_refused(tmp_path):
    canvas = Canvas(str(path := tmp_path / "a.pdf"), encrypt="secret")
    canvas.drawString(40, 800, CRUMBS)
    canvas.save()
    with pytest.raises(InputError, match="password"):
        read_document(path)


def test_word_file_that_unpacks_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 30_000_000)
    with pytest.raises(InputError, match="limit"):
        read_document(path)
