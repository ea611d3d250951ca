"""Write the course as a zip for learners."""

from pathlib import Path

from dlt_course.handout import uncommitted, write_handout


def main(file: Path, solutions: bool) -> None:
    file = file.expanduser()
    write_handout(file, solutions)
    size = f"{file.stat().st_size / 1e6:.1f} MB"
    print(f"Wrote {file} ({size}), {'with' if solutions else 'without'} the solutions.")
    if names := uncommitted():
        print("It holds the last commit, without your changes to:", *names, sep="\n  ")
