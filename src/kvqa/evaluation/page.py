"""One HTML file for browsing a run's errors, with their photos and evidence."""

import base64
import io
from collections import Counter
from collections.abc import Mapping
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from kvqa.errors import InputError
from kvqa.evaluation import wording
from kvqa.evaluation.folder import Run
from kvqa.evaluation.rows import Row
from kvqa.perception.photos import load_photo, shrunk

# Large enough to recognise, and small enough that a page of 300 stays at a few megabytes.
_THUMBNAIL = 360


def render_errors(run: Run, summary: Mapping[str, Any], most: int = 300) -> str:
    """The figures, and the `most` errors that were made with the most confidence."""
    errors = sorted((row for row in run.scored if not row.right), key=lambda row: -row.confidence)
    loader = ChoiceLoader([PackageLoader("kvqa.evaluation"), PackageLoader("kvqa.rendering")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["percent"] = "{:.0%}".format
    return templates.get_template("errors.html").render(
        summary=summary,
        wording=wording,
        total=len(errors),
        causes=Counter(map(_cause, errors)).most_common(),
        errors=[(row, _cause(row), _thumbnail(row)) for row in errors[:most]],
    )


def _cause(row: Row) -> str:
    if not row.accepted:
        return "Should have declined"
    if row.answer is None:
        return "Declined"
    return "A better candidate was outranked" if row.ceiling > row.score else "No better candidate"


def _thumbnail(row: Row) -> str | None:
    """None for a recorded scene, and for a photo that has gone since the run."""
    if row.photo is None:
        return None
    try:
        image = load_photo(row.photo).image
    except InputError:
        return None
    shrunk(image, _THUMBNAIL).save(file := io.BytesIO(), "JPEG", quality=70)
    return base64.b64encode(file.getvalue()).decode()
