"""Make input for lesson 18: a recording of books, repeated under new keys."""

import argparse
import json
import sys
from pathlib import Path

from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS

sys.path.append(str(NOTEBOOKS / "lesson_files"))
from performance.book_files import next_night, recorded_books, repeated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="JSON Lines, as from `dlt-course record`")
    parser.add_argument("rows", type=int)
    parser.add_argument("output", type=Path, help="must not exist yet")
    parser.add_argument(
        "--merge", action="store_true", help="make the MERGE_FILE instead: half updates, half new"
    )
    arguments = parser.parse_args()
    make = next_night if arguments.merge else repeated
    try:
        books = make(recorded_books(arguments.recording.resolve()), arguments.rows)
        with arguments.output.open("x", encoding="utf-8", newline="\n") as output:
            output.writelines(json.dumps(book, ensure_ascii=False) + "\n" for book in books)
    except (CourseError, OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
