"""How strongly a header suggests that its column names the rows."""

import re

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.headers import Words, header_key, header_nouns

_THINGS = (
    "item|product|prod|article|entity|thing|object|obj|asset|device|equipment|tool|machine|instrument|vehicle|part"
    "|component|species|taxon|animal|pet|plant|tree|bird|specimen|book|artwork|work|painting|album|film|movie|game|dish"
    "|recipe|drug|medicine|medication|chemical|wine|food|exhibit|artefact|artifact|good|lineitem|listing|card|release"
    "|produkt|produit|producto|artikel|individual"
)
_NAMES = "name|title|nom|titre|nombre|titulo|nome|naam|namn|navn|titel|bezeichnung|benamning|designation"
_USUAL = "com|common|vernacular|english|full|display|preferred|primary|main|post|host|house|call"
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
_DESCRIPTION = Words("description|desc|descr|descrip|descripcion|descricao|descrizione|beschreibung|omschrijving")
_LABEL = Words("label|heading|cultivar|variety|subject|summary")
_KIND = Words("type|kind|breed|model")
_OTHERS = Words(
    "vendor|supplier|manufacturer|mfr|make|brand|publisher|company|organi[sz]ation|institution|department|dept|team",
    "category|categorie|cat|class|classification|group|family|genus|order|kingdom|phylum|collection|dataset|series|set",
    "status|state|condition|colou?r|size|material|medium|file|filename|folder|path|parent|option|attribute|variant|seo",
    "meta|job|role|source|licen[sc]e|right|host|project|event|culture|period|tax|shipping|billing|guess|your",
    "lieferant|hersteller|kategorie|fournisseur|fabricant|proveedor|fornecedor|fornitore|marca|categoria|leverancier",
)

# Points, on the scale of `naming`, where a column of all different words earns 2.5 more than a constant one.
_IS_NAME = 5.0  # `Name`
_IS_PLAIN_NAME = 4.5  # `Title`, `Product name`
_IS_TOPIC = 4.0  # `Vendor` in vendors.csv
_IS_THING = 3.5  # `Item`, `What is the tool?`
SAYS_NAME = 3.0  # `Scientific name`: the least that vouches for a column
_IS_SOME_NAME = 2.0  # `Strain name`
_IS_LABEL = 1.5  # `Description`, which is all that many price lists have
_OF_THE_TOPIC = 1.0  # more for `Material Description` after the id `Material`
_IS_KIND = 0.6  # `Type`, `Model`: enough to beat an id only if few rows share one
_IS_OTHERS_NAME = -1.0  # `Owner name`
_IS_OTHERS = -1.5  # `Owner`, `Room`, `Colour`, `Alias`
_IS_REMARK = -4.0  # `Notes`, `Phone`


def header_points(header: str, topic: set[str]) -> float:
    """0 for a header that says nothing. `topic` holds the nouns that tell what the table is about."""
    key = header_key(header).partition(" with ")[0]
    nouns = header_nouns(key)
    if PLAIN_NAME.are(key):
        return _IS_THING if KIND_NAME.are(key) else _IS_NAME if key in ("name", "entity") else _IS_PLAIN_NAME
    if nouns and nouns <= topic and not headers.REMARK.end(key) and not headers.IDENTIFIER.end(key):
        return _IS_TOPIC
    if THING.are(key):
        return _IS_THING
    if SECOND_NAME.end(key):
        return SAYS_NAME
    if _DESCRIPTION.end(key) and not re.match("(seo|meta|long) ", key):
        return _IS_LABEL + _OF_THE_TOPIC * bool(nouns & topic)
    if (_LABEL.are(key) and key != "labels") or (THING.within(key) and _LABEL.end(key)):
        return _IS_LABEL
    if headers.REMARK.within(key) or headers.CONTACT.within(key):
        return _IS_REMARK
    if any(words.within(key) for words in (headers.PERSON, headers.PLACE, headers.ALIAS, _OTHERS)):
        return _IS_OTHERS_NAME if _NAME.end(key) else _IS_OTHERS
    if re.match("(what|which) ", key) and (THING.end(key) or _NAME.within(key)):
        return _IS_THING
    return _IS_KIND if _KIND.within(key) else _IS_SOME_NAME if _NAME.within(key) else 0
