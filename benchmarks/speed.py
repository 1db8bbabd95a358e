"""kvqa beside stock transformers and a native llama.cpp, taking turns on the same photos.

    python benchmarks/speed.py DATA [--count 20] [--seed 3] [--peers transformers llama.cpp]

Each contender lives in a process of its own, which gives its peak memory. Needs the `benchmarks` extra.
Questions of common sense are A-OKVQA val's. Those on tables and notes are about benchmarks/workplaces/test.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import groupby
from pathlib import Path
from time import perf_counter

import peers
from scratch import empty_caches, timed

FURTHER = ["What is this used for?", "Where would you find this?", "What time of year is it?", "Who uses this?"]
FURTHER_ON_WRITING = ["What brand is shown?", "What is the largest word?", "What number is written here?"]
TABLES = "tables or documents"


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def turns(data, count, seed):
    """Each is a kind, its knowledge, a photo and two questions. The first of each knowledge only warms up."""
    from table_sets import SETS

    from kvqa.datasets import open_benchmark
    from kvqa.querying.intents import intention

    rng, found = random.Random(seed), defaultdict(list)
    questions = [
        each for each in open_benchmark("aokvqa", data / "aokvqa").questions("val", data / "coco") if each.photo
    ]
    for each in rng.sample(list({each.photo: each for each in questions}.values()), 15 * count):
        kind, further = (
            ("writing", FURTHER_ON_WRITING) if intention(each.text).is_about_writing else ("common sense", FURTHER)
        )
        found[kind].append((kind, ("starter",), each.photo, each.text, rng.choice(further)))
    cases = sorted(
        (case for case in SETS["new-workplaces"](data) if case.kind != "look"),
        key=lambda case: (case.group, case.photo),
    )
    for (_, photo), group in groupby(cases, lambda case: (case.group, case.photo)):
        if len(own := list(group)) > 1:
            found[TABLES].append((TABLES, own[0].knowledge, photo, *(case.question for case in rng.sample(own, 2))))
    return [turn for kind in ("common sense", "writing", TABLES) for turn in found[kind][: count + 2]]


class Ours:
    """An answerer that notes its models' work, and the time that each took."""

    def __init__(self):
        from kvqa import Answerer
        from kvqa.models import images, spans
        from kvqa.models.language import language_model
        from kvqa.models.mpnet import Mpnet

        self.answerer = cache(Answerer().using)
        model = self.answerer().observer.model
        self.work, self.seconds, self.tokens = [], defaultdict(float), None
        self.watch(model, "_encode", "vision tower", lambda pixels: None)
        for name, decoder in (("vision decoder", model._decoder), ("language model", language_model()._decoder)):
            self.watch(decoder, "embed", name, lambda tokens: setattr(self, "tokens", tokens[0].tolist()))
            self.watch(decoder, "restore", name, lambda rows, name=name: self.note_pass(name, rows))
            self.watch(decoder, "step", name, lambda *inputs: self.steps.append((self.tokens, len(inputs[3]))))
        self.watch(Mpnet, "frozen", "encoders", lambda _, texts: self.work.extend(("mpnet", len(t)) for t in texts))
        self.watch(Mpnet, "forward", "encoders", lambda *_: None)
        self.watch(images, "siglip_image", "encoders", lambda _: self.work.append(("siglip", 0)))
        self.watch(images, "dino_image", "encoders", lambda _: self.work.append(("dino", 0)))
        self.watch(spans.span_reader(), "_run", "encoders", lambda ids, _: self.work.append(("roberta", ids.size)))

    def note_pass(self, name, rows):
        """With no rows, a prefix is read, which each peer does in its own way."""
        self.steps = []
        if rows:
            self.work.append((name, (rows[0].shape[2], self.steps)))

    def watch(self, owner, name, stage, note):
        method = getattr(owner, name)

        def watched(*arguments):
            note(*arguments)
            started, result = perf_counter(), method(*arguments)
            self.seconds[stage] += perf_counter() - started
            return result

        setattr(owner, name, watched)

    def ask(self, knowledge, photo, question):
        self.work, self.seconds = [], defaultdict(float)
        return timed(self.answerer(knowledge).ask, photo, question), dict(self.seconds), self.work


@cache
def contender(name):
    return {"kvqa": Ours, "transformers": peers.Transformers, "llama.cpp": peers.LlamaCpp}[name]()


def call(name, method, *arguments):
    return getattr(contender(name), method)(*arguments)


def time_call(name, method, *arguments):
    return timed(getattr(contender(name), method), *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--peers", nargs="+", default=["transformers", "llama.cpp"])
    arguments = parser.parse_args()
    planned, times, warm = turns(arguments.data, arguments.count, arguments.seed), defaultdict(list), set()
    with empty_caches():
        context = multiprocessing.get_context("spawn")
        pools = {name: ProcessPoolExecutor(1, context) for name in ("kvqa", *arguments.peers)}

        def run(function, name, *rest):
            return pools[name].submit(function, name, *rest).result()

        for kind, knowledge, photo, *questions in planned:
            found = {(kind, "", "bare"): run(time_call, "transformers", "bare_answer", photo, questions[0])}
            for which, question in zip(("new photo", "further question"), questions, strict=True):
                found[kind, which, "kvqa"], stages, work = run(call, "kvqa", "ask", knowledge, photo, question)
                found |= {(kind, which, f"kvqa's {stage}"): seconds for stage, seconds in stages.items()}
                # llama.cpp has none of the encoders that a table question needs, and neither peer reads text.
                for name in {"writing": [], TABLES: ["transformers"]}.get(kind, arguments.peers):
                    found[kind, which, name] = run(time_call, name, "replay", photo, "vision tower" in stages, work)
            for what, seconds in found.items() if (kind, knowledge) in warm else ():
                times[what].append(seconds)
            warm.add((kind, knowledge))
        memory = {name: pool.submit(peak_memory).result() for name, pool in pools.items()}

    median = {what: statistics.median(seconds) for what, seconds in times.items()}
    for (kind, which, name), seconds in sorted(times.items()):
        own = median[kind, which, name]
        bare, ours = own / median[kind, "", "bare"], own / median[kind, which or "new photo", "kvqa"]
        print(
            f"{kind:20} {which:17} {name:22} {own:6.3f} s ({min(seconds):.2f} to {max(seconds):.2f}, n={len(seconds)}),"
            f" {bare:.2f} bare answers, {ours:.2f} times kvqa's"
        )
    print("peak memory, GB:", ", ".join(f"{name} {size:.2f}" for name, size in memory.items()))


if __name__ == "__main__":
    main()
