"""Simple Markdown, saved as other types of document."""

from html import escape

import docx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate


def paragraphs(markdown):
    """Each with its level as a heading, or 0."""
    return [(len(text) - len(text.lstrip("#")), text.lstrip("# ")) for text in markdown.strip().split("\n\n")]


def save(pages, path):
    """Pages of simple Markdown, as the type of file that the path names."""
    if path.suffix == ".md":
        path.write_text("\n\n".join(pages), encoding="utf-8")
    elif path.suffix == ".docx":
        document = docx.Document()
        for level, text in paragraphs("\n\n".join(pages)):
            document.add_heading(text, level) if level else document.add_paragraph(text)
        document.save(path)
    else:
        styles, story = getSampleStyleSheet(), []
        for page in pages:
            story += [Paragraph(escape(t), styles[f"Heading{n}" if n else "BodyText"]) for n, t in paragraphs(page)]
            story.append(PageBreak())
        SimpleDocTemplate(str(path)).build(story)


def converted(notes, suffix, out):
    folder = out / suffix / notes.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    for path in notes.iterdir():
        save([path.read_text(encoding="utf-8")], folder / f"{path.stem}.{suffix}")
    return folder
