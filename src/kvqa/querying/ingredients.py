"""What foods hide: cream is milk, and oat milk is not.

The allergens are the fourteen that the EU has labels declare (Regulation 1169/2011, Annex II). Their lists of sources
cannot be complete, so they are used to find that something is present, never that it is absent.
"""

import re
from functools import cache
from typing import NamedTuple

from kvqa.text.names import name_words, phrase_key


class Substance(NamedTuple):
    names: str
    sources: str = ""
    """Ingredients that are it, or are made of it."""
    doubts: str = ""
    """Ingredients that often hold it, or words that look as if they did."""


_PLANTS = "soy soya oat almond coconut rice cashew hemp pea peanut nut cocoa shea vegan plant apple"
_DAIRY = "cream, butter, cheese, yoghurt, yogurt, whey, casein, buttermilk, ghee, curd, mozzarella, parmesan, cheddar"
_NUTS = "almond, hazelnut, walnut, cashew, pecan, pistachio, macadamia, brazil nut, marzipan, praline"
_ALLERGENS = {
    "gluten": Substance(
        "gluten, gf, coeliac, celiac", "wheat, barley, rye, spelt, semolina, couscous", "oat, malt, cereal"
    ),
    "wheat": Substance("wheat", "spelt, semolina, couscous, durum", "gluten, cereal"),
    "milk": Substance("milk, dairy, df", _DAIRY, "lactose"),
    "lactose": Substance("lactose", "", f"milk, dairy, {_DAIRY}"),
    "egg": Substance("egg", "albumen, mayonnaise, meringue"),
    "nut": Substance("nut, tree nut", _NUTS, "peanut, groundnut, coconut"),
    "peanut": Substance("peanut, groundnut", "arachis", "nut"),
    "soy": Substance("soy, soya, soybean", "tofu, edamame, miso, tempeh"),
    "fish": Substance("fish", "anchovy, tuna, salmon, cod, sardine, mackerel, haddock", "seafood"),
    "shellfish": Substance("shellfish, crustacean", "prawn, shrimp, crab, lobster", "seafood, mollusc, mollusk"),
    "mollusc": Substance("mollusc, mollusk", "mussel, oyster, clam, squid, scallop", "seafood, shellfish"),
    "sesame": Substance("sesame", "tahini"),
    "celery": Substance("celery", "celeriac"),
    "mustard": Substance("mustard"),
    "lupin": Substance("lupin"),
    "sulphite": Substance("sulphite, sulfite, sulphur dioxide, sulfur dioxide", "metabisulphite, metabisulfite"),
}
_DIETS = "vegan, vegetarian, veggie, halal, kosher"
# Words beside which an ingredient's name does not say that it is there.
_HEDGE = re.compile(r"\b(free|no|non|not|without|may|trace|substitute|alternative|flavou?r\w*|style)\b")
# Yoghurt cultures, cream of tartar and butter beans need hold no milk.
_IN_NAME_ONLY = re.compile(r"\b(culture|tartar|bean|thistle|squash|soda|plant|mushroom|apple)")
_OF_A_PLANT = re.compile(
    rf"\b({'|'.join(map(phrase_key, _PLANTS.split()))}) (milk|cream|butter|cheese|yogh?urt|curd)\b"
)


@cache
def _pattern(listed: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(map(phrase_key, listed.split(', ')))})\b" if listed else "(?!)")


def allergens_in(text: str) -> set[str]:
    """The allergens that a text calls by name."""
    key = _OF_A_PLANT.sub(r"\1", phrase_key(text))
    return {allergen for allergen, substance in _ALLERGENS.items() if _pattern(substance.names).search(key)}


def allergen_named(text: str) -> str:
    """The word by which a text calls the one allergen that it names; empty if it names none or several."""
    allergens = allergens_in(text)
    return next((word for word in name_words(text) if len(allergens) == 1 and allergens_in(word) == allergens), "")


def diets_in(text: str) -> set[str]:
    return set(_pattern(_DIETS).findall(phrase_key(text)))


def is_hedged(text: str) -> bool:
    """Whether an item like "gluten-free oats" or "may contain nuts" names something without saying that it is there."""
    return bool(_HEDGE.search(text.lower()))


def holds(item: str, allergen: str) -> bool | None:
    """Whether one item of a list is a known source of the allergen. None if it may be."""
    key, substance = _OF_A_PLANT.sub(r"\1", phrase_key(item)), _ALLERGENS[allergen]
    if _pattern(substance.names).search(key) or _pattern(substance.sources).search(key):
        return None if is_hedged(item) or (allergen != "soy" and _IN_NAME_ONLY.search(key)) else True
    return None if _pattern(substance.doubts).search(key) else False


def is_allergenic(item: str) -> bool:
    """Whether an item is, or may hold, some allergen."""
    return any(holds(item, allergen) is not False for allergen in _ALLERGENS)
