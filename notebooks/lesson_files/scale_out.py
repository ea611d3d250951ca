"""Lesson 19's bucket and cluster. Workers cannot import this module, so no task may use it."""

import logging
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from secrets import token_hex

import fsspec
import pandas as pd
from distributed import Client
from fsspec import AbstractFileSystem

from helpers import real_data, users_path
from helpers.errors import CourseError, causes, summary

COLUMNS = ["time_hour", "minute", "carrier", "origin", "dest", "dep_delay"]
_clients: list[Client] = []


def first_weeks(weeks: object) -> pd.DataFrame:
    """The flights of the first weeks of 2013, with an `id` and a `week`."""
    if type(weeks) is not int or not 2 <= weeks <= 52:
        raise CourseError(f"WEEKS must be a whole number from 2 to 52, not {weeks!r}.")
    year = pd.read_csv(real_data("flights.csv.zip"), usecols=["year", "month", "day", *COLUMNS])
    week = (pd.to_datetime(year[["year", "month", "day"]]).dt.day_of_year + 6) // 7
    return year[COLUMNS].assign(week=week)[week <= weeks].rename_axis("id")


def fill_bucket(url: str, flights: pd.DataFrame) -> tuple[AbstractFileSystem, str]:
    """Write raw/WEEK.csv in a new folder, and return the file system and that folder's address."""
    is_folder = "://" not in url
    if not url:
        base = root = Path("bucket").resolve().as_posix()
    else:
        base = users_path(url).as_posix() if is_folder else url.rstrip("/")
        root = f"{base}/dlt-course-{token_hex(4)}"
    try:
        options = {"auto_mkdir": True} if is_folder else {"use_listings_cache": False}
        bucket, path = fsspec.url_to_fs(root, **options)
        if not is_folder:
            bucket.info(path.split("/")[0] or "/")  # else the next line would create the bucket
        bucket.makedirs(f"{root}/raw", exist_ok=True)
        bucket.pipe_file(f"{root}/README.txt", b"Written by lesson 19. Safe to delete.")
        for week, rows in flights.groupby("week"):
            bucket.pipe_file(f"{root}/raw/{week}.csv", rows.to_csv().encode())
    except Exception as error:
        raise CourseError(f"Cannot write to {base}. {summary(error)[:300]}") from None
    if url:
        print("Writing under", root)
    return bucket, root


def finished_files(bucket: AbstractFileSystem, folder: str) -> list[str]:
    """The Parquet files of each week's latest finished attempt."""
    markers = bucket.glob(f"{folder}/*/*/_dlt_loads/*.jsonl")
    latest = {}
    for marker in sorted(markers, key=lambda name: name.split("__")[-1]):  # by load id
        attempt = PurePosixPath(marker).parent.parent
        week = attempt.parent.name
        latest[week] = attempt  # a later attempt takes an earlier one's place
    files = []
    for attempt in latest.values():
        files += bucket.glob(f"{attempt}/flights/*.parquet")
    return files


def connect(address: str) -> Client:
    """A client of that scheduler, or of two new local workers. It closes the one before it."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a dying worker is noisy
    disconnect()
    try:
        _clients.append(Client(address, timeout=10) if address else _local_client())
        _clients[0].wait_for_workers(1, timeout=30)
    except Exception as error:
        raise _unusable(error) from None
    return _clients[0]


def disconnect() -> None:
    """Close the client that `connect` made, and with it any workers that it started."""
    while _clients:
        _clients.pop().close()


def try_on_every_worker(client: Client, task: Callable[..., object], *arguments: object) -> None:
    """Call the task once on each worker, and stop with the cause if one cannot run it."""
    try:
        workers = client.nthreads()
        client.gather([client.submit(task, *arguments, workers=w, pure=False) for w in workers])
    except Exception as error:
        raise _unusable(error) from None


def _local_client() -> Client:
    return Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _unusable(error: Exception) -> CourseError:
    return CourseError(
        f"Cannot use the cluster ({summary(causes(error)[-1])[:300]}).\nIt needs a running "
        "scheduler at SCHEDULER_ADDRESS, and workers that have dlt and can reach the bucket."
    )
