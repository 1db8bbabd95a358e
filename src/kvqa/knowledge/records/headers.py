"""What a column's header says about it, in the words that people and their software use."""

import re
from functools import lru_cache

from kvqa.text.names import name_words, word_key
from kvqa.text.words import classes

# An application's own prefix or a vocabulary's, as in `HB.name`, `dc:title` and `dwc:scientificName`.
_PREFIX = re.compile(r"^(?:[A-Z]{2,4}|dc|dcterms|dwc|fields|properties|attributes|data)[.:](?=[A-Za-z]{2})")
_RUN_TOGETHER = re.compile(r"([a-z]{3,}?)(name|title|id|no|nr|num|number|nummer|code|date|by)")
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[a-z])(?=\d)")


@lru_cache(10_000)
def header_key(header: str) -> str:
    """A header's words in lower case, without a prefix or brackets: `HB.unitPrice ($)` is `unit price`."""
    bare = re.sub(r"[(\[].*?[)\]]", " ", _PREFIX.sub("", header)).replace("#", " no ")
    words = name_words(_WORD_START.sub(" ", bare))
    return " ".join(_parted(word) for word in words)


def _parted(word: str) -> str:
    """`object id` for `objectid`. A word of English, such as `valid` or `barcode`, stays whole."""
    match = _RUN_TOGETHER.fullmatch(word)
    return f"{match[1]} {match[2]}" if match and not classes(word) and word != "barcode" else word


def header_nouns(header: str) -> set[str]:
    """The words of a header or a table's title that tell what it is about: `vendor` for `Vendor IDs` and `vendors`."""
    return {word_key(word) for word in header_key(header).split() if not _GENERIC.fullmatch(word)}


class Words:
    """Words or phrases, as regular expressions between bars, that mark a kind of header."""

    def __init__(self, *alternatives: str) -> None:
        self._pattern = re.compile(rf"\b(?:{'|'.join(alternatives)})s?\b")
        self._last = re.compile(rf"{self._pattern.pattern}(?: \d+)?$")

    def within(self, header: str) -> bool:
        return bool(self._pattern.search(header_key(header)))

    def end(self, header: str) -> bool:
        """Whether the header ends in one, or in one and a number. An English phrase is about its last word."""
        return bool(self._last.search(header_key(header)))

    def are(self, header: str) -> bool:
        return bool(self._last.match(header_key(header)))


_GENERIC = re.compile(r"ids?|no|nr|num|numbers?|codes?|keys?|refs?|names?|titles?|list|export|table|sheet|data|of|\d+")

PRINTED_CODE = Words(
    "sku|barcode|bar code|qr|ean|upc|gtin|isbn|issn|asin|mpn|plu|vin|imei|rfid|serial|s n|sn|plate|reg|registration",
    "accession|(?:catalog|catalogue|specimen) (?:no|number)|asset tag|service tag|ear tag|microchip",
)
"""Codes that are printed on the things themselves."""
IDENTIFIER = Words(
    "id|identifier|uuid|guid|no|nr|num|number|nummer|code|key|ref|reference|tag|handle|slug|inventory|pk|symbol"
)
ALIAS = Words(
    "alias|aliase|aka|a k a|also known as|also called|synonym|nickname",
    "(?:other|alt|alternate|alternative|former|previous) (?:name|label|title)",
)
PHOTO = Words("photo|photograph|image|picture|pic|img|thumbnail|cover")
REMARK = Words(
    "note|remark|comment|description|desc|descr|summary|abstract|detail|instruction|memo|text|descrip|body|bio",
    "biography|caption|history|provenance|warning|review|message|excerpt",
    "credit line|creditline|inscription|care|direction",
)
PLACE = Words(
    "location|loc|locale|locality|place|address|addr|street|city|town|country|county|state|province|region|site|building",
    "room|floor|bay|aisle|shelf|bin|rack|desk|seat|zone|area|gallery|warehouse|store|branch|depot|enclosure|encl|origin|where",
)
PERSON = Words(
    "owner|holder|user|username|login|assignee|assigned|assigned to|checked out|custodian|contact|customer|client",
    "borrower|member|artist|author|creator|maker|photographer|collector|observer|recorder|donor|lender|keeper|driver",
    "manager|mgr|employee|staff|technician|tech|operator|person|constituent|director|composer|designer|editor|by|who|whose",
)
CONTACT = Words("phone|telephone|tel|ph|mobile|fax|ext|extension|zip|zipcode|postcode|post code|postal|email|e mail")
DATE = Words("date|dated|dob|day|expiry|expires|exp|due|born|created|updated|modified|on")
AMOUNT = Words(
    "qty|quantity|count|amount|total|stock|on hand|(?:no|number|num|nr) of|price|cost|value|fee|rate|weight|size|age",
    "level|score|rating|rank|position|floor|unit|seat|points|balance|tax|discount|length|width|height|depth|min|max",
)
