"""Build the course as a static, searchable site from the stored outputs. A broken link fails."""

import argparse
import sys
from pathlib import Path

from course_site.links import dead_outside_links
from course_site.site import build, rendered_pages

from helpers.errors import CourseError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default="site", help="default: site")
    parser.add_argument("--check-outside-links", action="store_true", help="needs the internet")
    arguments = parser.parse_args()
    try:
        if arguments.check_outside_links:
            sys.exit("\n".join(dead_outside_links(rendered_pages())) or None)
        print("Building the site...", flush=True)
        for name, content in build().items():
            (arguments.output / name).parent.mkdir(parents=True, exist_ok=True)
            (arguments.output / name).write_bytes(content)
    except (CourseError, OSError) as error:
        sys.exit(str(error))
    print(f"Open {arguments.output / 'index.html'}")


if __name__ == "__main__":
    main()
