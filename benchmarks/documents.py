"""Importing 5,000 pages, and answering among them and among five. benchmarks/tables.py scores the answers.

python benchmarks/documents.py [--type md --pages-a-file 1]
"""

import argparse
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from manual_questions import MANUALS, manuals
from saving import paragraphs, save
from scratch import empty_caches, timed

from kvqa import Answerer
from kvqa.home import DATA
from kvqa.knowledge.documents.sentences import sentences

KVQA, PHOTO = Path(sys.executable).with_name("kvqa"), DATA / "samples" / "cat.jpg"
COMMANDS = 5
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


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
    knowledge = {}
    with empty_caches() as home:
        for size in (5, pages):
            names, sheets = zip(*(care_sheet(number, pool) for number in range(size)), strict=True)
            (folder := home / f"pages{size}").mkdir()
            (folder / "things.csv").write_text("Name,Shelf\n" + "".join(f"{name},top\n" for name in names))
            for start in range(0, size, pages_a_file):
                save(sheets[start : start + pages_a_file], folder / f"part{start}.{suffix}")
            print(f"{size} pages: {size / timed(run, 'knowledge', 'add', folder):.0f} imported a second")
            knowledge[size] = folder.name
        run("ask", PHOTO, questions[0], "--knowledge", knowledge[5], "--about", names[0])  # prepares the models
        answerers = {size: Answerer(name) for size, name in knowledge.items()}
        commands, calls = defaultdict(list), defaultdict(list)
        for number, question in enumerate(questions):
            for size, name in knowledge.items():
                about, asked = names[number % 5], f"{question[:-1]}, of the {size}?"  # no cache has this wording
                if number < COMMANDS:
                    commands[size].append(timed(run, "ask", PHOTO, asked, "--knowledge", name, "--about", about))
                calls[size].append(timed(answerers[size].ask, PHOTO, f"So, {asked}", (), about))
    for size in knowledge:
        print(
            f"{size} pages: the first whole `kvqa ask` {commands[size][0]:.2f} s, their median "
            f"{median(commands[size]):.2f} s; an answer with the models loaded {median(calls[size][1:]):.3f} s"
        )


def run(*arguments):
    subprocess.run([KVQA, *arguments], check=True, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--pages-a-file", type=int, default=100)
    parser.add_argument("--type", choices=["pdf", "docx", "md"], default="pdf")
    options = parser.parse_args()
    scale(options.pages, options.pages_a_file, options.type)


if __name__ == "__main__":
    main()
