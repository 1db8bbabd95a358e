"""kvqa beside stock transformers and a native llama.cpp, taking turns on the same photos.

    python benchmarks/speed.py PHOTOS [--count 12] [--defaults]

Each contender lives in a process of its own, which gives its peak memory. Needs the `benchmarks` extra.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import peers
from scratch import empty_caches

QUESTIONS = ["What is this used for?", "Where would you find this?", "What time of year is it?", "Who uses this?"]


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


class Ours:
    """An answerer that notes each stage's time, its prompts, and the steps that they took."""

    def __init__(self):
        from kvqa import Answerer

        self.answerer = Answerer()
        self.model = self.answerer.observer.model
        self.calls, self.passes, self.seconds = [], [], defaultdict(float)
        runtime = self.model._runtime
        self.watch(runtime, "embed", lambda tokens: setattr(self, "tokens", tokens[0].tolist()))
        self.watch(runtime, "restore", lambda rows: self.passes.append([] if rows else None))
        self.watch(runtime, "step", lambda *inputs: self.note_step(len(inputs[3])))
        self.watch(self.model, "reply", lambda views, prompts: self.calls.append((views, prompts[0])))
        self.watch(self.model, "look", lambda photos: None)
        for name in ("score", "second_look"):
            self.watch(self.answerer, name, lambda *arguments: None)

    def note_step(self, logits):
        if self.passes[-1] is not None:
            self.passes[-1].append((self.tokens, logits))

    def watch(self, owner, name, note):
        method = getattr(owner, name)

        def watched(*arguments):
            note(*arguments)
            started, result = time.perf_counter(), method(*arguments)
            self.seconds[self.stage(name, arguments)] += time.perf_counter() - started
            return result

        setattr(owner, name, watched)

    @staticmethod
    def stage(name, arguments):
        if name == "reply":
            prompt = arguments[1][0][0]
            if prompt.options:
                return None if prompt.text in QUESTIONS else "triples"
            return "proposals" if prompt.replies > 1 else "prefix and caption"
        return {"look": "encode the photo", "score": "link, graph, reason", "second_look": "second look"}.get(name)

    def ask(self, photo, question):
        """The time, the stages' times, and the model work: side by side, and one prompt at a time."""
        self.calls, self.passes, self.seconds = [], [], defaultdict(float)
        total = timed(self.answerer.ask, photo, question)
        stages = {stage: seconds for stage, seconds in self.seconds.items() if stage}
        together, self.passes = list(filter(None, self.passes)), []
        for views, prompts in list(self.calls):
            for prompt in prompts:
                self.model.reply(views, [[prompt]])
        return total, stages, {"side by side": together, "one prompt at a time": list(filter(None, self.passes))}


@cache
def contender(name, *arguments):
    return {"kvqa": Ours, "transformers": peers.Transformers, "llama.cpp": peers.LlamaCpp}[name](*arguments)


def ask(photo, question):
    return contender("kvqa").ask(photo, question)


def replay(name, photo, new, further):
    peer = contender(name)

    def run(passes):
        for steps in passes:
            peer.rewind()
            for step in steps:
                peer.step(*step)

    look = timed(peer.look, photo)
    times = {f"new photo, {way}": look + timed(run, passes) for way, passes in new.items()}
    return times | {"further question": timed(run, further["side by side"])}


def bare(name, photo, question, *arguments):
    return timed(contender(name, *arguments).bare_answer, photo, question)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--defaults", action="store_true", help="also time the peers' default tiling, on one photo")
    arguments = parser.parse_args()
    photos = random.Random(3).sample(sorted(arguments.photos.glob("*.jpg")), arguments.count + 1)
    context, names = multiprocessing.get_context("spawn"), ("transformers", "llama.cpp")
    times = defaultdict(list)
    with empty_caches():
        pools = {name: ProcessPoolExecutor(1, context) for name in ("kvqa", *names)}

        def run(name, *call):
            return pools[name].submit(*call).result()

        for number, photo in enumerate(photos):
            question, further = QUESTIONS[number % 4], QUESTIONS[(number + 1) % 4]
            (new_time, stages, new_work), (further_time, _, work) = (
                run("kvqa", ask, photo, q) for q in (question, further)
            )
            found = {"kvqa: new photo": new_time, "kvqa: further question": further_time}
            found |= {f"kvqa stage: {stage}": seconds for stage, seconds in stages.items()}
            for name in names:
                found |= {f"{name}: {what}": t for what, t in run(name, replay, name, photo, new_work, work).items()}
                found[f"{name}: bare answer"] = run(name, bare, name, photo, question)
            for what, seconds in found.items() if number else ():  # The first photo warms everyone up.
                times[what].append(seconds)
        memory = {name: run(name, peak_memory) for name in pools}
        for name in names if arguments.defaults else ():
            runs = [run(name, bare, name, photo, QUESTIONS[0], False) for photo in photos[:2]]
            times[f"{name}: bare answer, default tiling"].append(runs[1])

    median = {what: statistics.median(seconds) for what, seconds in times.items()}
    for what, seconds in sorted(times.items()):
        print(f"{what:50} {median[what]:6.3f} s  ({min(seconds):.3f} to {max(seconds):.3f}, n={len(seconds)})")
    for way in ("one prompt at a time", "side by side"):
        fastest = min(median[f"{name}: new photo, {way}"] for name in names)
        print(f"new photo, faster peer ({way}) / kvqa: {fastest / median['kvqa: new photo']:.2f}")
    for what in ("new photo", "further question"):
        print(
            f"{what} / transformers' bare answer: {median[f'kvqa: {what}'] / median['transformers: bare answer']:.2f}"
        )
    print("peak memory, GB:", ", ".join(f"{name} {size:.2f}" for name, size in memory.items()))


if __name__ == "__main__":
    main()
