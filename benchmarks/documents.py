"""Score and time the answers from documents, with the thing given, so that recognition plays no part.

python benchmarks/documents.py manuals          # the 100 test questions; --split development for the others
python benchmarks/documents.py workplaces DATA  # their notes as Markdown, PDF and Word
python benchmarks/documents.py scale            # importing 5,000 pages, and answering among them and among five
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from html import escape
from pathlib import Path
from statistics import median

import docx
from manual_questions import MANUALS, manuals, workplaces
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate
from scipy.stats import binomtest
from scratch import empty_caches

from kvqa.decision.records import LEAST_CONFIDENCE
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.documents.sentences import sentences
from kvqa.models.encoders import text_encoder
from kvqa.models.spans import span_reader
from kvqa.querying.passages import PassageReader

ADD = [sys.executable, "-c", "from kvqa.cli.knowledge import knowledge; knowledge()", "add"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def share(count, total):
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} ({100 * low:.0f} to {100 * high:.0f}%)"


def score(title, questions):
    """A refusal is right where the documents hold no answer."""
    answered = wrong = refused = shown = 0
    for question in questions:
        reader, record = question.reader_and_record()
        quote = reader.answer(question.text, record)
        if quote and quote.probability >= LEAST_CONFIDENCE:
            answered += question.accepts(quote.text)
            wrong += not question.accepts(quote.text)
        else:
            refused += not question.answers
            shown += bool(quote) and question.accepts(quote.evidence.tail)
    total, answerable = len(questions), sum(bool(question.answers) for question in questions)
    print(f"{title}: of {total}, right {share(answered + refused, total)}, wrong {share(wrong, total)}")
    print(f"  {answered} of {answerable} answered rightly, and {shown} more declined with the right sentence found")
    print(f"  {refused} of {total - answerable} without an answer declined", flush=True)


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


def score_workplaces(data):
    with tempfile.TemporaryDirectory() as out:
        for suffix in ("md", "pdf", "docx"):
            score(suffix, workplaces(data, "passage", partial(converted, suffix=suffix, out=Path(out))))
    score("with no answer", workplaces(data, "decline"))


def care_sheet(number, pool):
    """A thing's name, and a page of about 350 words on it."""
    chance = random.Random(number)
    name = "".join(chance.choices(SYLLABLES, k=4)).title()
    parts = [f"### {part}\n\n{' '.join(chance.sample(pool, 6))}" for part in ("Use", "Upkeep", "Faults", "Records")]
    return name, "\n\n".join([f"## {name}", *parts])


def scale(pages, pages_a_file, suffix):
    """The same questions on the same five things, in a store of only their pages and in one of all."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(MANUALS.glob("development/*/*.md")))
    prose = (text for markdown in texts for level, text in paragraphs(markdown) if not level and text[0].isalpha())
    pool = [sentence for text in prose for sentence in sentences(text)]
    questions = [question.text for question in manuals("development")[::10]]
    with empty_caches() as home:
        for size in (5, pages):
            names, sheets = zip(*(care_sheet(number, pool) for number in range(size)), strict=True)
            (folder := home / f"pages{size}").mkdir()
            (folder / "things.csv").write_text("Name,Shelf\n" + "".join(f"{name},top\n" for name in names))
            for start in range(0, size, pages_a_file):
                save(sheets[start : start + pages_a_file], folder / f"part{start}.{suffix}")
            began, used = time.perf_counter(), _children_seconds()
            subprocess.run([*ADD, str(folder)], check=True, stdout=subprocess.DEVNULL)
            rates = size / (time.perf_counter() - began), size / (_children_seconds() - used)
            print(f"{size} pages: imported {rates[0]:.0f} a second, {rates[1]:.0f} a second of CPU time")
            text_encoder.cache_clear()
            span_reader.cache_clear()
            seconds = [time.process_time()]
            knowledge = Knowledge.open([folder.name])
            reader = PassageReader(knowledge.documents, knowledge.catalogue)
            for number, question in enumerate(questions):
                reader.answer(question, knowledge.catalogue.named(names[number % 5])[0])
                seconds.append(time.process_time())
            first, *later = (after - before for before, after in zip(seconds, seconds[1:], strict=False))
            print(
                f"  CPU time: {first:.2f} s to open and answer once, then a median of {median(later):.3f} s an answer"
            )


def _children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["manuals", "workplaces", "scale"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--split", choices=["test", "development"], default="test")
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--pages-a-file", type=int, default=100)
    parser.add_argument("--type", choices=["pdf", "docx", "md"], default="pdf")
    options = parser.parse_args()
    if options.part == "manuals":
        score(options.split, manuals(options.split))
    elif options.part == "workplaces":
        score_workplaces(options.data or parser.error("name the folder of the benchmarks' data"))
    else:
        scale(options.pages, options.pages_a_file, options.type)


if __name__ == "__main__":
    main()
