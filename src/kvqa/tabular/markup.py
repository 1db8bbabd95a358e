"""Cells as the text that a reader sees, without HTML."""

import re
from html import unescape
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from kvqa.tabular.table import TEXT, Column

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|tr|table|dl|dt|dd|blockquote|section|hr|pre"
_INLINE = "a|b|i|u|em|strong|span|font|sub|sup|small|mark|code|td|th"
_IS_HTML = rf"(?i)</({_BLOCKS}|{_INLINE}) *>|<(br|p|li) */?>"
"""Only formatting marks a cell as HTML, so `a<b` and `<script>` stay as they are."""
_ENTITY = r"&(#\d+|#x[0-9A-Fa-f]+|[A-Za-z][A-Za-z0-9]{1,7});"
_ATTRIBUTES = r"""(\s("[^"]*"|'[^']*'|[^>])*|/)?>"""
_REWRITES = (
    (r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->", ""),
    (rf"(?i)</?({_BLOCKS}){_ATTRIBUTES}", "\n"),
    (r"(?i)</t[dh]>", " "),
    (rf"</?[A-Za-z][\w:-]*{_ATTRIBUTES}", ""),
    (r"([ \t]|&nbsp;){2,}|&nbsp;", " "),
    (r"\s*\n\s*", "\n"),
)
_LOOKALIKES = r"[\x{a0}\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"
"""No-break spaces, and accents stored apart from their letters as macOS does. Both look like the usual characters."""
_QUOTED_FORMULA = r'^="([^"]*)"$'
"""How exports keep a spreadsheet from dropping leading zeros: `="007"`."""


def as_text(column: Column) -> Column:
    """Patterns do the work, for a whole column at once: an HTML parser would take a minute for a million cells."""
    texts = column.values.dictionary
    if not pc.any(pc.match_substring_regex(texts, f"{_QUOTED_FORMULA}|{_ENTITY}|{_LOOKALIKES}|{_IS_HTML}")).as_py():
        return column
    is_html = pc.match_substring_regex(texts, _IS_HTML)
    plain = texts.filter(is_html)
    for pattern, replacement in _REWRITES:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    texts = pc.replace_with_mask(texts, is_html, plain)
    coded = pc.match_substring_regex(texts, f"{_ENTITY}|{_LOOKALIKES}")
    texts = pc.replace_with_mask(texts, coded, pa.array(map(_characters, texts.filter(coded).to_pylist()), TEXT))
    return column.with_texts(pc.replace_substring_regex(texts, _QUOTED_FORMULA, r"\1"))


def _characters(text: str) -> str:
    text = re.sub(_ENTITY, lambda entity: unescape(entity[0]), text)
    return normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
