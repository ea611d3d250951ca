"""Check the installation with a tiny load, and say how to mend what is wrong."""

import platform
import sys
from collections.abc import Callable
from importlib.metadata import metadata, version
from tempfile import TemporaryDirectory

from helpers import extras
from helpers.errors import CourseError, causes, summary
from helpers.work_folder import course_home

REINSTALL = "Reinstall in the course folder: `uv sync --reinstall` or `python -m pip install .`"


def libraries() -> str:
    if needed := extras.missing(""):
        raise CourseError(f"Missing or in the wrong version. Run: {extras.pip_command(needed)}")
    versions = [f"{name} {version(name)}" for name in ("dlt", "duckdb", "pandas", "jupyterlab")]
    return f"Python {platform.python_version()}, {', '.join(versions)}"


def work_folder() -> str:
    home = course_home()
    try:
        TemporaryDirectory(dir=next(p for p in (home, *home.parents) if p.exists())).cleanup()
    except OSError as error:
        advice = "Set COURSE_HOME to a folder that you can write to."
        raise CourseError(f"Cannot write to {home}: {error.strerror}. {advice}") from None
    return str(home)


def practice_api() -> str:
    import requests

    from helpers.services import practice_api_url

    url = practice_api_url()
    reply = requests.get(f"{url}/search.json?q=harry+potter&limit=1", timeout=30)
    if not reply.ok or "numFound" not in reply.text:
        advice = "Check COURSE_API_URL, and any proxy."
        raise CourseError(f"{url} did not answer like the practice API. {advice}")
    return url


def tiny_load() -> str:
    import dlt

    from helpers.pictures import as_png, schema_graph

    with TemporaryDirectory() as folder:
        database = dlt.destinations.duckdb(f"{folder}/doctor.duckdb")
        pipeline = dlt.pipeline("doctor", folder, destination=database, dataset_name="trial")
        pipeline.run([{"tags": ["a", "b"]}], table_name="items", loader_file_format="parquet")
        tags = sorted(
            tag for (tag,) in pipeline.dataset().table("items__tags")[["value"]].fetchall()
        )
        as_png(schema_graph(pipeline.default_schema))
    if tags != ["a", "b"]:
        raise CourseError(f"Loaded a and b, but read back {tags}. {REINSTALL}")
    return "loaded, read back and drawn"


def kernel() -> str:
    from jupyter_client.kernelspec import get_kernel_spec

    program = get_kernel_spec("python3").argv[0]
    if program not in ("python", "python3", sys.executable):
        mend = f'"{sys.executable}" -m ipykernel install --sys-prefix'
        raise CourseError(f"Notebooks would run on another Python, {program}. Run: {mend}")
    return sys.executable


CHECKS: dict[str, Callable[[], str]] = {
    "libraries": libraries,
    "work folder": work_folder,
    "practice API": practice_api,
    "tiny load": tiny_load,
    "kernel": kernel,
}


def main() -> None:
    failures = 0
    for name, check in CHECKS.items():
        try:
            print(f"ok      {name}: {check()}")
        except Exception as error:
            failures += 1
            mendable = isinstance(error, CourseError)
            print(f"FAILED  {name}: {error if mendable else summary(causes(error)[-1])}")
            if not mendable:
                print(f"        {REINSTALL}")
    for extra in metadata("dlt-course").get_all("Provides-Extra", []):
        if extra != "all" and (needed := extras.missing(extra)):
            print(f"absent  the optional '{extra}' extra: {extras.pip_command(needed)}")
    if failures:
        raise CourseError(f"{failures} of {len(CHECKS)} checks failed.")
    print("Ready. Open the course with: dlt-course lab")
