"""The guide's plans against the lessons' own titles and times."""

import re
from itertools import pairwise

from dlt_course.notebooks import find_lessons, read
from helpers.paths import COURSE

GUIDE = (COURSE / "docs" / "teaching.md").read_text(encoding="utf-8")
ONE_EXERCISE = 10
LONGEST_CLASS = 150


def tables(first_column):
    found = re.findall(rf"^\| {first_column} \|.*\n.*\n((?:\|.*\n)+)", GUIDE, re.MULTILINE)
    rows = [[line.split("|")[1:-1] for line in table.splitlines()] for table in found]
    return [[[cell.strip() for cell in row] for row in table] for table in rows]


def times_in(cell):
    """Each linked lesson's minutes to read, and with its exercises."""
    for title, name in re.findall(r"\[(.+?)\]\(\.\./notebooks/(.+?)\)", cell):
        opening = read(COURSE / "notebooks" / name).cells[0].source
        assert opening.startswith(f"# {title}\n")
        found = re.search(r"About (\d+) minutes to read and run, and (\d+) with", opening)
        yield int(found[1]), int(found[2])


def minutes(clock):
    hour, minute = clock.split(":")
    return int(hour) * 60 + int(minute)


def test_each_slot_of_an_agenda_is_as_long_as_its_lesson():
    agendas = tables("Start")
    for (start, what, exercise), (end, *_) in (pair for each in agendas for pair in pairwise(each)):
        for reading, whole in times_in(what):
            needed = {"none": reading, "all": whole}.get(exercise, reading + ONE_EXERCISE)
            assert minutes(end) - minutes(start) == needed, what
    short, half, *days = (minutes(each[-1][0]) - minutes(each[0][0]) for each in agendas)
    assert short == 90 and half <= 4 * 60 and len(days) == 2 and max(days) <= 8.5 * 60
    for path in find_lessons(["18", "21", "22", "23", "24"]):
        assert path.name in str(agendas[-1])


def test_each_week_adds_up():
    (weeks,) = tables("Week")
    assert len(weeks) == 6
    for _, lessons, in_class, homework, _ in weeks:
        reading, whole = map(sum, zip(*times_in(lessons), strict=True))
        assert (int(in_class), int(homework)) == (reading, whole - reading), lessons
        assert reading <= LONGEST_CLASS
