"""A seeded catalogue shaped like Open Library's. Every work and author in it is invented."""

import random
from typing import Any

WORKS_ABOUT = {
    "Harry Potter": 2400,
    "Sherlock Holmes": 420,
    "the Hobbit": 150,
    "Frankenstein": 60,
    "Moomin": 7,
}
_FIRST_YEAR = {"Harry Potter": 1997, "Sherlock Holmes": 1950, "the Hobbit": 1965}
_TITLES = {
    "eng": [
        "{theme} in {topic}",
        "{topic} and the Study of {theme}",
        "A Reader's Guide to {theme} in {topic}",
        "Teaching {theme} with {topic}",
        "The {topic} Book of {theme}",
        "{topic}: Essays on {theme}",
        "{topic} for Students of {theme}",
        "Notes on {topic} and {theme}",
    ],
    "spa": ["Guía de {topic}, tomo {number}"],
    "fre": ["{topic} expliqué, cahier {number}"],
    "ger": ["Über {topic}, Band {number}"],
    "por": ["Lições de {topic}, volume {number}"],
    "rus": ["Читаем {topic}, том {number}"],
    "jpn": ["{topic} の世界 {number}"],
}
_LANGUAGE_WEIGHTS = [80, 6, 5, 4, 2, 2, 1]
_THEMES = """Alchemy Ambition Animals Architecture Art Astronomy Botany Castles Childhood Clocks
Codes Costume Courage Dreams Economics Ethics Exile Family Fate Fear Folklore Food Forests
Friendship Games Gardens Ghosts Grief Heroism History Humour Justice Language Latin Law Letters
Libraries Logic Loyalty Maps Medicine Memory Mirrors Money Music Myth Names Numbers Philosophy
Poetry Politics Power Puzzles Riddles Rivalry Schools Science Secrets Sport Theatre Time Trains
Translation Travel Truth Villains Weather Winter Wit Wonder"""
_GIVEN = """Ada Bram Cleo Dov Edda Finn Greta Hugo Inès Joris Kaia Lior Mina Nils Oona Pavo Quinn
Runa Søren Tova Uma Viggo Wren Xenia Yara Zoë"""
_FAMILY_STARTS = "Ash Birch Cold Dun Elm Fern Gorse Hazel Ink Lark Moss Quill Reed Thistle"
_FAMILY_ENDS = "bellow wicket marrow spindle hollow tarn"


def invented_books() -> list[dict[str, Any]]:
    rng = random.Random(1997)
    names = [
        f"{given} {start}{end}"
        for given in _GIVEN.split()
        for start in _FAMILY_STARTS.split()
        for end in _FAMILY_ENDS.split()
    ]
    authors = [(f"OL{900_000 + n}A", name) for n, name in enumerate(rng.sample(names, 1500))]
    topics = [topic for topic, count in WORKS_ABOUT.items() for _ in range(count)]
    numbers = rng.sample(range(1_000, 40_000_000), len(topics))
    return [_work(rng, *work, authors) for work in zip(numbers, topics, strict=True)]


def _work(
    rng: random.Random, number: int, topic: str, authors: list[tuple[str, str]]
) -> dict[str, Any]:
    """Optional fields are about as common as in a real search for "harry potter"."""

    def chance(share: float) -> bool:
        return rng.random() < share

    language = rng.choices(list(_TITLES), _LANGUAGE_WEIGHTS)[0]
    theme = rng.choice(_THEMES.split())
    title = rng.choice(_TITLES[language]).format(topic=topic, theme=theme, number=number % 40 + 1)
    editions = min(int(rng.paretovariate(1.3)), 400)
    scanned = chance(0.07)
    access = rng.choice(["borrowable", "borrowable", "printdisabled", "public"])
    work: dict[str, Any] = {
        "key": f"/works/OL{number}W",
        "title": title[0].upper() + title[1:],
        "edition_count": editions,
        "ebook_access": access if scanned else "no_ebook",
        "has_fulltext": scanned,
        "public_scan_b": scanned and access == "public",
        "subject": [topic, theme],
        "last_modified_i": rng.randrange(1_600_000_000, 1_748_000_000),
    }
    if chance(0.97):
        first = _FIRST_YEAR.get(topic, 1970)
        work["first_publish_year"] = int(rng.triangular(first, 2025.5, first + (2025 - first) / 3))
    if chance(0.93):
        count = rng.choice([2, 2, 3, 4]) if chance(0.09) else 1
        credited = dict(authors[int(len(authors) * rng.random() ** 2.5)] for _ in range(count))
        work["author_key"], work["author_name"] = list(credited), list(credited.values())
    if chance(0.8):
        translations = rng.sample(list(_TITLES), min(editions // 3, len(_TITLES)))
        work["language"] = list(dict.fromkeys([language, *translations]))
    if chance(0.31):
        work["cover_i"] = rng.randrange(100_000, 15_000_000)
        if chance(0.9):
            work["cover_edition_key"] = f"OL{number + 7}M"
    if scanned:
        work["ia"] = [f"invented_{number}_{scan}" for scan in range(min(editions, 5))]
        work["ia_collection"] = rng.sample(["inlibrary", "printdisabled", "americana"], 2)
        if access == "borrowable":
            work["lending_edition_s"] = f"OL{number + 7}M"
            work["lending_identifier_s"] = work["ia"][0]
    if chance(0.01):
        work["subtitle"] = "an invented companion"
    return dict(sorted(work.items()))
