"""When two spellings are the same code: an id, a serial number, a plate or a barcode."""

import re
import unicodedata

# A point or a slash between digits counts: the accession numbers 1987.3.4 and 1987.34 differ.
_CODE_PUNCTUATION = re.compile(r"[^\w./]|_|(?<!\d)[./]|[./](?!\d)")
# Data frames write the ids of a column that has gaps as 12.0.
_AS_FLOAT = re.compile(r"^(\d+)\.0$")
_SHAPES = str.maketrans("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", "9" * 10 + "A" * 26)


def code_key(text: str) -> str:
    """The form in which codes are compared: case, spacing and hyphens do not count, O is 0, and a UPC is its EAN."""
    key = (text if text.isascii() else unicodedata.normalize("NFKC", text)).upper().replace("-", "").replace(" ", "")
    key = (key if key.isalnum() else _CODE_PUNCTUATION.sub("", _AS_FLOAT.sub(r"\1", key))).replace("O", "0")
    # Eleven digits are a UPC whose leading zero a spreadsheet has dropped.
    return key.lstrip("0").zfill(13) if 11 <= len(key) <= 14 and key.isdigit() else key


def code_shape(key: str) -> str:
    """A code's key with 9 for each digit and A for each letter."""
    return key.translate(_SHAPES)


def as_ean(key: str) -> str | None:
    """The EAN-13 that a valid ISBN-10 or UPC-E stands for; None for any other key."""
    if re.fullmatch(r"[0-9]{9}[0-9X]", key):
        total = sum(weight * "0123456789X".index(digit) for weight, digit in enumerate(key, 1))
        return None if total % 11 else _with_check_digit("978" + key[:9])
    if not re.fullmatch(r"[01][0-9]{7}", key):
        return None
    # A UPC-E's last digit before the check digit says where the zeros were left out.
    system, digits, last = key[0], key[1:6], key[6]
    if last in "012":
        body = f"{digits[:2]}{last}0000{digits[2:]}"
    elif last in "34":
        body = f"{digits[: int(last)]}00000{digits[int(last) :]}"
    else:
        body = f"{digits}0000{last}"
    ean = _with_check_digit(f"0{system}{body}")
    return ean if ean[-1] == key[-1] else None


def _with_check_digit(twelve: str) -> str:
    return twelve + str(-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(twelve)) % 10)
