"""Summaries and comparisons in words, for the terminal and the page."""

from collections.abc import Mapping
from typing import Any

_FIGURES = {
    "wrong": "Wrong answers",
    "ceiling": "Candidate ceiling",
    "top3": "Top-3 accuracy",
    "fact_recall_at_1": "Supporting fact cited first",
    "fact_recall_at_3": "Supporting fact in the first three",
    "calibration_error": "Calibration error",
    "confident_half": "Accuracy of the more confident half",
    "right_citing_gold": "Right answers that cite the gold facts",
    "declined_unanswerable": "Unanswerable questions declined",
    "declined_answerable": "Answerable questions declined",
    "seconds_per_question": "Seconds a question",
}
_LEFT_OUT = {
    "missing": "without a photo or a recorded scene",
    "trained_on": "that the reasoner was trained on",
    "past_limit": "past the limit",
    "failed": "that failed",
    "not_yet_asked": "not yet asked",
    "not_scored": "that the metric does not score",
}


def title(summary: Mapping[str, Any]) -> str:
    mode = ", multiple choice" if summary["choices"] else ""
    return f"{summary['benchmark']} ({summary['split']}{mode}) from {summary['input']}"


def coverage(summary: Mapping[str, Any]) -> str:
    """How many questions count, and where the others went."""
    reasons = [f"{count:,} {_LEFT_OUT[reason]}" for reason, count in summary["left_out"].items() if count]
    scored = f"{summary['questions']:,} of {summary['in_split']:,} questions scored."
    return f"{scored} Left out: {', '.join(reasons)}. See coverage.json." if reasons else scored


def figures(summary: Mapping[str, Any]) -> dict[str, str]:
    """The figures that apply, by their labels."""
    values = {**summary.get("official", {}), **summary}
    shown = {"Accuracy (95% interval)": accuracy(summary)} if summary["questions"] else {}
    return shown | {label: f"{values[key]:.2f}" for key, label in _FIGURES.items() if values.get(key) is not None}


def accuracy(group: Mapping[str, Any]) -> str:
    return "{:.2f} ({:.1f} to {:.1f})".format(group["accuracy"], *group["interval"])


def summary_text(summary: Mapping[str, Any]) -> str:
    lines = [title(summary), coverage(summary), ""]
    lines += [f"{label:<40}{value}" for label, value in figures(summary).items()]
    if kinds := summary["by_kind"]:
        width = max(map(len, ["Question type", *kinds]))
        lines += ["", f"{'Question type':<{width}}  Questions  Ceiling  Accuracy"]
        lines += [
            f"{kind:<{width}}  {g['questions']:>9,}  {g['ceiling']:>7.2f}  {accuracy(g)}" for kind, g in kinds.items()
        ]
    return "\n".join(lines)


def comparison_text(comparison: Mapping[str, Any]) -> str:
    (run, other), (ours, theirs), (low, high) = (comparison[key] for key in ("runs", "accuracies", "interval"))
    return (
        f"On their {comparison['questions']:,} common questions {run} scores {ours:.2f} and {other} {theirs:.2f}.\n"
        f"Difference {comparison['difference']:+.2f} (95% interval {low:+.1f} to {high:+.1f}): "
        f"better on {comparison['better']:,}, worse on {comparison['worse']:,}."
    )
