"""The optional libraries of the heavy lessons."""

from importlib.metadata import distributions, requires

from packaging.requirements import Requirement

from helpers.errors import CourseError


def _requirements(extra: str) -> list[Requirement]:
    """What the course needs along with this extra; for "", without any."""
    listed = map(Requirement, requires("dlt-course") or [])
    return [each for each in listed if not each.marker or each.marker.evaluate({"extra": extra})]


def missing(extra: str) -> list[str]:
    """The requirements that are absent, or installed in a version that is ruled out."""
    return [f"{each.name}{each.specifier}" for each in _requirements(extra) if not _installed(each)]


def _installed(requirement: Requirement) -> bool:
    found = next(iter(distributions(name=requirement.name)), None)
    return found is not None and requirement.specifier.contains(found.version, prereleases=True)


def pip_command(needed: list[str]) -> str:
    return "python -m pip install " + " ".join(f'"{each}"' for each in needed)


def require(extra: str) -> None:
    if needed := missing(extra):
        raise CourseError(
            f"This lesson needs the course's '{extra}' extra. Install it, then restart the kernel:"
            f'\n  in the course folder: python -m pip install ".[{extra}]"'
            f"\n  anywhere else: {pip_command(needed)}"
        )
