"""The relations of ConceptNet, FVQA and the scene graph, in English."""

import re

_PHRASES = {
    "Antonym": "is the opposite of",
    "AtLocation": "can be found at",
    "CapableOf": "can",
    "Causes": "can cause",
    "CausesDesire": "makes one want to",
    "CreatedBy": "is created by",
    "DefinedAs": "is defined as",
    "DerivedFrom": "is derived from",
    "Desires": "wants",
    "DistinctFrom": "is not",
    "Entails": "involves",
    "FormOf": "is a form of",
    "HasA": "has",
    "HasContext": "is a term in",
    "HasFirstSubevent": "can begin with",
    "HasLastSubevent": "can end with",
    "HasPrerequisite": "requires",
    "HasProperty": "is",
    "HasSubevent": "can involve",
    "InstanceOf": "is an example of",
    "IsA": "is a kind of",
    "LocatedNear": "is found near",
    "MadeOf": "is made of",
    "MannerOf": "is a way to",
    "MotivatedByGoal": "is done for",
    "PartOf": "is part of",
    "ReceivesAction": "can be",
    "RelatedTo": "is related to",
    "SimilarTo": "is similar to",
    "SymbolOf": "is a symbol of",
    "Synonym": "means the same as",
    "UsedFor": "is used for",
    "transnbhd": "belongs to the category",
    "at_location": "is at",
    "covered_by": "is covered by",
    "has_color": "is",
    "has_property": "is",
    "holds": "holds",
    "in_front_of": "is in front of",
    "intends_to": "is about to",
    "made_of": "is made of",
    "next_to": "is next to",
    "surrounded_by": "is surrounded by",
    "wears": "wears",
}


def _denied(phrase: str) -> str:
    verb, *rest = phrase.split()
    denial = {"is": "is not", "can": "cannot", "has": "has no"}.get(verb, f"does not {verb.removesuffix('s')}")
    return " ".join([denial, *rest])


_PHRASES |= {f"Not{name}": _denied(phrase) for name, phrase in _PHRASES.items() if name[0].isupper()}


def has_wording(relation: str) -> bool:
    return relation in _PHRASES


def in_words(relation: str) -> str:
    """`UsedFor` as "is used for", and `shelf_life` as "shelf life". Other headers stay as their authors wrote them."""
    if has_wording(relation):
        return _PHRASES[relation]
    if re.fullmatch(r"[A-Z][a-z]+([A-Z][a-z]+)*([A-Z][a-z]+|A)", relation):
        return " ".join(re.findall(r"[A-Z][a-z]*", relation)).lower()
    return relation.replace("_", " ")
