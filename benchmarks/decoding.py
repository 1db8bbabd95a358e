"""How many small tables in legacy encodings each detector decodes to the right letters.

python benchmarks/decoding.py     # detectors that are not installed are skipped
"""

import random
from collections import Counter
from contextlib import suppress

from kvqa.tabular.text import detect_encoding

WORDS = {
    "cp1252": [
        "Café crème|Hélène|Orléans|Théière|François|Besançon|Château|Noël|Poêle à frire|Chaise",
        "Säge|Müller|Köln|Schlüssel|Jürgen|Gießen|Bürste|Größe L|Hammer|Düsseldorf",
        "Cafetera|José|España|Sartén|Muñoz|Málaga|Lámpara|São Paulo|João|Cadeira",
        "Såg|Søren|Malmö|Skål|Björn|Århus|Lampe|Tromsø|Blåbær|Stol",
        "Drill|Ann’s shed|£12.50|Saw|Bob|Leeds|Axe|Van|Loft|Vice",
        "Drill|20 °C|12 €|Saw|Bob|4 m²|Axe|Van|Loft|Vice",
        "Drill|Café|Shed|Saw|Bob|Leeds|Axe|Van|Loft|Vice",
        "Drill|10–12 mm|“Big” one|Saw|Bob|Acme®|½ inch|Van|Loft|Vice",
    ],
    "mac_roman": ["Café cup|José|España|Säge|Müller|Köln|Théière|François|Hammer|Chaise"],
    "cp1250": [
        "Wiertarka|Michał|Łódź|Piła|Paweł|Gdańsk|Młotek|Kraków|Śrubokręt|Wrocław",
        "Vrtačka|Dvořák|Plzeň|Šroubovák|Jiří|Brno|Kleště|Tomáš|Žebřík|Praha",
    ],
    "cp1251": ["Дрель|Иван|Москва|Пила|Ольга|Казань|Молоток|Сергей|Самара|Топор"],
    "cp1253": ["Τρυπάνι|Γιάννης|Αθήνα|Πριόνι|Μαρία|Πάτρα|Σφυρί|Νίκος|Βόλος|Σκάλα"],
    "cp1254": ["Matkap|Ayşe|İstanbul|Çekiç|Doğan|İzmir|Bıçak|Gül|Eskişehir|Kaşık"],
    "gbk": ["电钻|张伟|中国|锯子|李娜|北京|锤子|王芳|上海|梯子"],
    "big5": ["電鑽|張偉|台灣|鋸子|李娜|台北|鐵鎚|王芳|高雄|梯子"],
    "cp932": ["ドリル|田中|日本|のこぎり|鈴木|東京|ハンマー|佐藤|大阪|はしご"],
    "cp949": ["드릴|김민수|한국|망치|이영희|서울|사다리|박지훈|부산|가위"],
}
SIZES = (2, 10, 100)
TABLES = 10


def by_kvqa(content: bytes) -> str:
    return content.decode(detect_encoding(content) or "ascii")


def by_chardetng(content: bytes) -> str:
    from chardetng_py import detect

    return content.decode(detect(content, allow_utf8=True))


def by_chardet(content: bytes) -> str:
    from chardet import detect

    return content.decode(detect(content, prefer_superset=True)["encoding"] or "ascii")


def by_charset_normalizer(content: bytes) -> str:
    from charset_normalizer import from_bytes

    return str(from_bytes(content).best())


def as_windows_1252(content: bytes) -> str:
    return content.decode("cp1252")


def tables() -> list[tuple[str, str]]:
    chance, made = random.Random(0), []
    for encoding, languages in WORDS.items():
        for words in languages:
            for size in SIZES * TABLES:
                rows = [",".join(chance.sample(words.split("|"), 3)) for _ in range(size)]
                made.append((encoding, "\r\n".join(["name,owner,origin", *rows])))
    return [(encoding, text) for encoding, text in made if not text.isascii()]


def main() -> None:
    made = tables()
    totals = Counter(encoding for encoding, _ in made)
    for decode in (by_kvqa, by_chardetng, by_chardet, by_charset_normalizer, as_windows_1252):
        right = Counter[str]()
        with suppress(ImportError):
            for encoding, text in made:
                with suppress(UnicodeError):
                    right[encoding] += decode(text.encode(encoding)) == text
            parts = ", ".join(f"{encoding} {right[encoding]}/{count}" for encoding, count in totals.items())
            print(f"{decode.__name__}: {right.total()} of {len(made)} ({parts})")


if __name__ == "__main__":
    main()
