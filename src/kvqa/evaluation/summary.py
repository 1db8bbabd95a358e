"""A run's figures, and the comparison of two runs. Every figure but a count or a time is in percent."""

from collections.abc import Sequence
from typing import Any

from kvqa.datasets.benchmark import percent
from kvqa.errors import InputError
from kvqa.evaluation.folder import SUMMARY, Run
from kvqa.evaluation.rows import Row
from kvqa.evaluation.statistics import bootstrap_interval, calibration_error, confident_half
from kvqa.validation import read_json


def summarise(run: Run) -> dict[str, Any]:
    """A figure that does not apply, like declining where every question has an answer, is None."""
    coverage, rows = run.coverage, run.scored
    confidences, scores = [row.confidence for row in rows], [row.score for row in rows]
    kinds = sorted({row.kind for row in rows})
    summary = {
        **{key: run.settings[key] for key in ("benchmark", "split", "choices")},
        "input": "recorded scenes" if run.settings["scenes"] else "photos",
        **_accuracy(rows),
        "wrong": percent([row.answer is not None and not row.right for row in rows]),
        "by_kind": {kind or "(none)": _accuracy([r for r in rows if r.kind == kind]) for kind in kinds if any(kinds)},
        "calibration_error": percent([calibration_error(confidences, scores)] if rows else []),
        "confident_half": percent([confident_half(confidences, scores)] if rows else []),
        "right_citing_gold": percent([row.cites_gold for row in rows if row.right and row.cites_gold is not None]),
        "declined_unanswerable": percent([row.answer is None for row in rows if not row.accepted]),
        "declined_answerable": percent([row.answer is None for row in rows if row.accepted]),
        "seconds_per_question": round(sum(row.seconds for row in run.rows) / len(run.rows), 3) if run.rows else None,
        "in_split": coverage.in_split,
        "left_out": {
            "missing": len(coverage.missing),
            "trained_on": len(coverage.trained_on),
            "past_limit": coverage.in_split - len(coverage.missing) - len(coverage.trained_on) - coverage.selected,
            "failed": len(coverage.failed),
            "not_yet_asked": coverage.selected - len(coverage.failed) - len(run.rows),
            "not_scored": len(run.rows) - len(rows),
        },
    }
    # The benchmark's own scorer needs its files, so its figures are those saved when the run ended.
    if (run.path / SUMMARY).is_file():
        summary["official"] = read_json(run.path / SUMMARY, dict[str, Any]).get("official", {})
    return summary


def compare(run: Run, other: Run) -> dict[str, Any]:
    """`run` less `other`, on the questions that both scored."""
    if run.settings["choices"] != other.settings["choices"]:
        raise InputError(f"only one of {run.path} and {other.path} is multiple choice, so they cannot be compared")
    theirs = {(row.id, row.image, row.question): row for row in other.scored}
    pairs = [(row, theirs[key]) for row in run.scored if (key := (row.id, row.image, row.question)) in theirs]
    if not pairs:
        raise InputError(f"{run.path} and {other.path} have no scored question in common")
    differences = [one.score - two.score for one, two in pairs]
    return {
        "runs": [str(run.path), str(other.path)],
        "questions": len(pairs),
        "accuracies": [percent([pair[side].score for pair in pairs]) for side in (0, 1)],
        "difference": percent(differences),
        "interval": _interval(differences, [one for one, _ in pairs]),
        "better": sum(difference > 0 for difference in differences),
        "worse": sum(difference < 0 for difference in differences),
    }


def _accuracy(rows: Sequence[Row]) -> dict[str, Any]:
    scores = [row.score for row in rows]
    return {
        "questions": len(rows),
        "accuracy": percent(scores),
        "interval": _interval(scores, rows) if rows else None,
        "ceiling": percent([row.ceiling for row in rows]),
    }


def _interval(values: Sequence[float], rows: Sequence[Row]) -> list[float]:
    return [round(100 * end, 2) for end in bootstrap_interval(values, [row.image for row in rows])]
