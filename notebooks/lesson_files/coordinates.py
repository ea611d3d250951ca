"""Tries a lesson's LATITUDE and LONGITUDE before the lesson relies on them."""

from numbers import Real

from helpers.errors import CourseError


def require_on_earth(latitude: object, longitude: object) -> None:
    for name, degrees, most in (("LATITUDE", latitude, 90), ("LONGITUDE", longitude, 180)):
        if not (isinstance(degrees, Real) and abs(float(degrees)) <= most):
            raise CourseError(f"{name} must be a number from -{most} to {most}, not {degrees!r}.")
