"""How strongly a header suggests that its column names the rows."""

import re

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.headers import Words, header_key, header_nouns

_THINGS = (
    "item|product|prod|article|entity|thing|object|obj|asset|device|equipment|tool|machine|instrument|vehicle|part"
    "|component|species|taxon|animal|pet|plant|tree|bird|specimen|book|artwork|work|painting|album|film|movie|game|dish"
    "|recipe|drug|medicine|medication|chemical|wine|food|exhibit|artefact|artifact|good|lineitem|listing|card|release"
    "|produkt|produit|producto|artikel"
)
_NAMES = "name|title|nom|titre|nombre|titulo|nome|naam|namn|navn|titel|bezeichnung|benamning|designation"
_USUAL = "com|common|vernacular|english|full|display|preferred|primary|main|post|host"
THING = Words(_THINGS)
PLAIN_NAME = Words(
    rf"(?:(?:{_THINGS}|{_USUAL}) )?(?:{_NAMES})(?: en| of (?:the )?(?:{_THINGS}))?",
    "entity|what|(?:spc |species )?common",
)
SECOND_NAME = Words(
    "(?:scientific|sci|latin|botanical|binomial|generic|trade|short|long|official|original|local) (?:name|title)"
)
KIND_NAME = Words("(?:object|obj) name")
"""A museum's `Object Name` is the kind of object, and its `Title` the name."""
_NAME = Words(_NAMES)
_LABEL = Words("label|heading|cultivar|variety|description|desc|subject|summary")
_KIND = Words("type|kind|breed|model")
_OTHERS = Words(
    "vendor|supplier|manufacturer|mfr|make|brand|publisher|company|organi[sz]ation|institution|department|dept|team",
    "category|categorie|cat|class|classification|group|family|genus|order|kingdom|phylum|collection|dataset|series|set",
    "status|state|condition|colou?r|size|material|medium|file|filename|folder|path|parent|option|attribute|variant|seo",
    "meta|job|role|source|licen[sc]e|right|host|project|event|culture|period|tax|shipping|billing|guess|your",
)

# Points, on the scale of `naming`, where a column of all different words earns 2.5 more than a constant one.
_IS_NAME = 5.0  # `Name`
_IS_PLAIN_NAME = 4.5  # `Title`, `Product name`
_IS_TOPIC = 4.0  # `Vendor` in vendors.csv
_IS_THING = 3.5  # `Item`, `What is the tool?`
SAYS_NAME = 3.0  # `Scientific name`: the least that vouches for a column
_IS_SOME_NAME = 2.0  # `Strain name`
_IS_LABEL = 1.5  # `Description`, which is all that many price lists have
_IS_KIND = 0.6  # `Type`, `Model`: enough to beat an id only if few rows share one
_IS_OTHERS_NAME = -1.0  # `Owner name`
_IS_OTHERS = -1.5  # `Owner`, `Room`, `Colour`, `Alias`
_IS_REMARK = -4.0  # `Notes`, `Phone`


def header_points(header: str, topic: set[str]) -> float:
    """0 for a header that says nothing. `topic` holds the nouns that tell what the table is about."""
    key, nouns = header_key(header), header_nouns(header)
    if PLAIN_NAME.are(header):
        return _IS_THING if KIND_NAME.are(header) else _IS_NAME if key in ("name", "entity") else _IS_PLAIN_NAME
    if nouns and nouns <= topic and not headers.REMARK.end(header) and not headers.IDENTIFIER.end(header):
        return _IS_TOPIC
    if THING.are(header):
        return _IS_THING
    if SECOND_NAME.end(header):
        return SAYS_NAME
    if (_LABEL.are(header) and key != "labels") or (THING.within(header) and _LABEL.end(header)):
        return _IS_LABEL
    if headers.REMARK.within(header) or headers.CONTACT.within(header):
        return _IS_REMARK
    if any(words.within(header) for words in (headers.PERSON, headers.PLACE, headers.ALIAS, _OTHERS)):
        return _IS_OTHERS_NAME if _NAME.end(header) else _IS_OTHERS
    if re.match("(what|which) ", key) and (THING.end(header) or _NAME.within(header)):
        return _IS_THING
    return _IS_KIND if _KIND.within(header) else _IS_SOME_NAME if _NAME.within(header) else 0
