"""How much the codes in a photo prove, beside its picture."""

import math
from collections.abc import Mapping, Sequence

from kvqa.knowledge.records import ColumnType, Record
from kvqa.recognition.identifiers import DECISIVE, Code
from kvqa.recognition.subject import Sighting, Subject
from kvqa.text.codes import code_key

_MOST_CERTAIN = 0.995  # a tag can be on the wrong thing
_SURELY_READ = 0.75  # a code that is read less surely gets a second reading
_OVERLOOKED = 0.02  # the probability that the thing is a listed one that it does not look like
_STRAY_NUMBER = 1.0  # the log odds of an unlisted plain number: it may be a price, a route or a telephone's


def is_decisive(code: Code) -> bool:
    return code.log_odds >= DECISIVE and code.confidence >= _SURELY_READ and bool(code.columns or not _is_number(code))


def weigh_codes(seen: Subject, codes: Sequence[Code], preferred: Mapping[Record, float], count: int) -> Subject:
    """What the picture said of the `count` things, updated by Bayes' rule with the codes that were read.

    `preferred` has log odds from the question, which choose among things that each show their code.
    """
    if not codes:
        return seen
    # A thing's other numbers, and its neighbours', say nothing against the code that it is listed under.
    if any(code.columns and is_decisive(code) for code in codes):
        codes = [code for code in codes if code.columns and is_decisive(code)]
    owned = {record: code for code in sorted(codes, key=_strength) for record in code.columns}
    strange = max((code for code in codes if not code.columns), key=_strength, default=None)
    pictured = {each.record: each for each in seen.sightings}
    odds = {record: each.probability for record, each in pictured.items()}
    unlisted, reason = seen.unlisted, seen.reason
    if any(map(is_decisive, owned.values())):
        odds, unlisted = {}, 0.0
    for record, code in owned.items():
        odds[record] = (odds.get(record, 0) + _OVERLOOKED / count) * math.exp(code.log_odds + preferred.get(record, 0))
    if strange:
        is_stray = _is_number(strange) and not any(_resembles(strange, each.record) for each in seen.sightings[:1])
        unlisted = (unlisted + _OVERLOOKED) * math.exp(_STRAY_NUMBER if is_stray else strange.log_odds)
        reason = f"it shows the {'barcode' if strange.source == 'barcode' else 'code'} {strange.text}, which no row has"
    total = sum(odds.values()) + unlisted
    sightings = []
    for record, each in odds.items():
        if record in owned and owned[record].log_odds:
            # A misread code leaves the thing as likely as its picture made it.
            code, by_picture = owned[record], pictured[record].probability if record in pictured else 0.0
            believed = each / total * min(code.confidence, _MOST_CERTAIN)
            sightings.append(Sighting(record, max(believed, min(by_picture, each / total)), code.evidence(record)))
            if code.confidence < _SURELY_READ:
                reason = f"its code is hard to read, and may not be {code.text}"
        elif record in pictured:
            sightings.append(pictured[record]._replace(probability=each / total))
    return Subject.of(sightings, reason)


def _strength(code: Code) -> tuple[bool, float, float]:
    return is_decisive(code), code.log_odds, code.confidence


def _is_number(code: Code) -> bool:
    return code.source != "barcode" and not any(map(str.isalpha, code.text))


def _resembles(code: Code, record: Record) -> bool:
    """Whether the record has a code of the same series: as long, and beginning with the same half."""
    key, (table, row) = code_key(code.text), record
    own = (
        code_key(column.text(row)) for column in table.columns if column.type == ColumnType.ID or column.code_pattern
    )
    return any(len(each) == len(key) and each.startswith(key[: (len(key) + 1) // 2]) for each in own)
