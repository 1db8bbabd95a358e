"""The small language of the data files.

a|b        alternatives; those after `||` are kept for the dev split
{a/b}      a choice within one alternative
<3-40>     a number in that range, with as many decimals as the lower bound
<person>   an alternative from that entry of `[pools]` in words.toml
@          the thing asked about
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from kvqa.training.generated.question import Split


@cache
def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def alternatives(pattern: str, split: Split = "train") -> tuple[str, ...]:
    train, _, dev = pattern.partition("||")
    return tuple(filter(None, (dev if dev and split == "dev" else train).split("|")))


def expand(text: str, rng: Random) -> str:
    """Make every choice that one alternative leaves open."""
    text = re.sub(r"\{([^{}]*)\}", lambda match: rng.choice(match[1].split("/")), text)
    return re.sub(r"<([^<>]+)>", lambda match: _slot(match[1], rng), text)


def _slot(name: str, rng: Random) -> str:
    if not name[0].isdigit():
        return expand(rng.choice(alternatives(read_data("words")["pools"][name])), rng)
    low, high = name.split("-")
    return f"{rng.uniform(float(low), float(high)):.{len(low.partition('.')[2])}f}"


@cache
def pool(pattern: str, size: int = 18) -> tuple[str, ...]:
    """At most `size` texts, the same for every seed. A pattern that starts with `+` gives comma lists."""
    rng = Random(pattern)
    options = alternatives(pattern.removeprefix("+"))
    lengths = (1, 2, 3, 3, min(5, len(options))) if pattern.startswith("+") else (1,)
    drawn = (", ".join(expand(o, rng) for o in rng.sample(options, rng.choice(lengths))) for _ in range(size * 4))
    return tuple(dict.fromkeys(drawn))[:size]


def phrase(name: str, split: Split, rng: Random) -> str:
    """One wording from that entry of `[phrases]` in words.toml."""
    return expand(rng.choice(alternatives(read_data("words")["phrases"][name], split)), rng)


def sentence(text: str) -> str:
    """Capitalise, and end as a question unless it ends as a statement."""
    text = re.sub(r"(\ba|(?:^|(?<=\. ))A) (?=[aeio]|um|urn)", r"\1n ", " ".join(text.split()))
    text = re.sub(r"(^|[.?] )([a-z])", lambda match: match[1] + match[2].upper(), text)
    return text if text.endswith((".", "?")) else f"{text}?"
