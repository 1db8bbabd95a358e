"""Which facts at an answer are worth citing, and which of those lead to it from the photo.

The thresholds were chosen by reading the answers to development questions; benchmarks/evidence.py draws a sample.
"""

from kvqa.retrieval.ties import Tie
from kvqa.text.words import answer_key, classes, denies, spoken

# These say what a thing is or is called, and a rival of the same kind has them too.
_OF_KIND = {"IsA", "InstanceOf", "Synonym", "SimilarTo", "HasContext", "MannerOf", "FormOf", "transnbhd"}
_VAGUE = {"RelatedTo", "Antonym", "DistinctFrom"}
# Between a seen answer and a word of the question, these mostly give its kind too: "a bedroom is part of a house".
_OF_PLACE = {"PartOf", "AtLocation", "HasProperty"}
# Of the question, for a fact's other end to touch on it, and to be what it asks about.
_TOUCHES, _ASKED = 0.2, 0.4
# A fact fits the question if the ranker gives it this share, or if its words are this close to the question's.
_LIKELY, _CLOSE = 0.04, 0.5
# With this share, a fact about something seen needs no word in common with the question.
_SURE = 0.2
# With this closeness, half of _LIKELY is enough.
_NEAR = 0.3
# A fact that says only "related" leads to an answer from this closeness.
_VAGUE_BUT_CLOSE = 0.45
# A fact that more terms than this have in common tells none of them apart.
_MOST_SIBLINGS = 20


def _is_of_kind(tie: Tie) -> bool:
    return tie.fact.relation in _OF_KIND


def bears(tie: Tie, answer: str, negated: bool) -> bool:
    """Whether it ties the answer to what is asked or seen. A kind is cited only for an answer that is seen."""
    is_tied = tie.asked >= _TOUCHES or bool(tie.other_seen) or (bool(tie.answer_seen) and tie.share >= _SURE)
    fits = tie.share >= _LIKELY or tie.closeness >= _CLOSE or (tie.share >= _LIKELY / 2 and tie.closeness >= _NEAR)
    fits_any = _is_of_kind(tie) and tie.answer_is_head and (tie.fits_rival or tie.siblings > _MOST_SIBLINGS)
    is_usable = negated or not denies(spoken(tie.fact.relation))
    return (
        is_tied
        and fits
        and is_usable
        and answer_key(tie.other) != answer_key(answer)
        and (bool(tie.answer_seen) or not fits_any)
    )


def starting_point(tie: Tie, answer: str) -> str:
    """The scene's entity from which the fact leads to this answer and not to its rivals. Empty if there is none."""
    is_circular = set(answer_key(answer).split()) <= set(answer_key(tie.other).split())
    is_vague = tie.fact.relation in _VAGUE and tie.closeness < _VAGUE_BUT_CLOSE
    if tie.fits_rival or is_circular or is_vague or _is_of_kind(tie):
        return ""
    if tie.answer_seen and tie.asked >= _ASKED:
        is_telling = tie.siblings <= _MOST_SIBLINGS and tie.fact.relation not in _VAGUE | _OF_PLACE
        seen = tie.answer_seen if is_telling else ""
    else:
        seen = tie.other_seen or (tie.other_mentions if tie.asked >= _TOUCHES and not tie.answer_seen else "")
    # People are in most photos, and are found everywhere doing everything.
    return "" if classes(key := answer_key(seen)).startswith("P") or key in ("person", "people") else seen
