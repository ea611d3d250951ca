"""Lesson 19 on a scheduler, workers and an S3-compatible server, each a process of its own."""

import json
import os
import secrets
import shutil
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from papermill import PapermillExecutionError

from support import query, run_lesson, run_recipe

distributed = pytest.importorskip("distributed")
s3fs = pytest.importorskip("s3fs")

LONGEST_PATH = 155  # below the work folder


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(command, log, env=None):
    with log.open("wb") as output:
        process = psutil.Popen(
            list(map(str, command)), cwd=log.parent, env=env, stdout=output, stderr=output
        )
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def wait_for_port(port, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.1)
    pytest.fail(f"Nothing listens on {port}:\n{log.read_text(encoding='utf-8')[-2000:]}")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """SeaweedFS on loopback: the environment that reaches it, and a file system."""
    weed = shutil.which("weed") or pytest.skip("no S3 server: SeaweedFS's `weed` is not on PATH")
    folder = tmp_path_factory.mktemp("s3")
    key, secret = "course", secrets.token_hex(16)
    identity = {
        "name": key,
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}), encoding="utf-8")
    services = ("master", "volume", "filer", "s3")
    options = [f"{name}.port{kind}" for name in services for kind in ("", ".grpc")]
    ports = dict(zip(options, free_ports(len(options)), strict=True))
    command = [weed, "server", "-s3", "-dir=.", "-s3.config=s3.json", "-master.telemetry=false"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-volume.max=20"]
    command += ["-master.volumeSizeLimitMB=64", "-master.raftHashicorp"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += [f"-{option}={port}" for option, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with running(command, folder / "weed.log") as process:
        wait_for_port(ports["s3.port"], process, folder / "weed.log")
        files = s3fs.S3FileSystem(
            key=key, secret=secret, endpoint_url=endpoint, use_listings_cache=False
        )
        files.mkdir("shared")
        files.pipe_file("shared/team/mine.txt", b"not the lesson's")
        environment = {
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }
        yield environment, files
    for name in services:  # no option moves these
        Path(f"/tmp/seaweedfs-{name}-grpc-{ports[f'{name}.port.grpc']}.sock").unlink(True)


@contextmanager
def cluster(folder, environment, size):
    """Workers that cannot import `helpers`, have telemetry on, and stay dead once killed."""
    (folder / "helpers.py").write_text("raise ImportError('no helpers here')", encoding="utf-8")
    port, unused = free_ports(2)
    address = f"tcp://127.0.0.1:{port}"
    env = {**os.environ, **environment, "RUNTIME__DLTHUB_TELEMETRY": "true"}
    env["RUNTIME__DLTHUB_TELEMETRY_ENDPOINT"] = f"http://127.0.0.1:{unused}"
    dask = [sys.executable, "-m", "dask"]
    private = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:
        log = folder / "scheduler.log"
        command = [*dask, "scheduler", f"--port={port}", *private]
        wait_for_port(port, stack.enter_context(running(command, log, env)), log)
        command = [*dask, "worker", address, "--nthreads=1", "--no-nanny", *private]
        workers = [
            stack.enter_context(running(command, folder / f"worker{number}.log", env))
            for number in range(size)
        ]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(size, timeout=120)
        yield address, workers


# Kills a worker from outside, once it has written Parquet but not yet its `_dlt_loads` file.
KILL_BEFORE_THE_MARKER = """
def land_and_hang(week, folder):
    from dlt.destinations.impl.filesystem.filesystem import FilesystemClient

    if week == 1 and not bucket.exists(f"{root}/hanging"):
        def hang(*_):
            bucket.pipe_file(f"{root}/hanging", str(os.getpid()).encode())
            time.sleep(600)
        FilesystemClient.complete_load = hang
    return land_week(week, folder)

def telemetry_is_on():
    from dlt.common.runtime import anon_tracker
    return anon_tracker._ANON_TRACKER_ENDPOINT is not None

def rows_in(folder):
    files = finished_files(bucket, folder)
    return arrow_dataset.dataset(files, filesystem=bucket).to_table().to_pandas().sort_values("id")

midway = new_folder()
with Client(SCHEDULER_ADDRESS) as client:
    assert not any(client.run(telemetry_is_on).values())
    futures = client.map(land_and_hang, weeks, folder=midway, pure=False)
    while not bucket.exists(f"{root}/hanging"):
        assert futures[0].status == "pending", futures[0].result()
        time.sleep(0.1)
    psutil.Process(int(bucket.cat_file(f"{root}/hanging"))).kill()
    client.gather(futures)
bucket.pipe_file(f"{midway}/week_2/try_cut/flights/half.parquet", b"PAR1")
assert len(bucket.glob(f"{midway}/week_1/*/flights/*")) == 2
compared = ["week", "dep_delay"]
pd.testing.assert_frame_equal(
    rows_in(midway).set_index("id")[compared], source[compared], check_dtype=False
)
"""

RERUN_A_CORRECTED_WEEK = """
header, first, *_ = bucket.cat_file(f"{root}/raw/1.csv").splitlines(keepends=True)
bucket.pipe_file(f"{root}/raw/1.csv", header + first)
with Client(SCHEDULER_ADDRESS) as client:
    client.submit(land_week, 1, midway, pure=False).result()
assert rows_in(midway)["id"].tolist() == [0, *source.query("week > 1").index]
"""

ENDING = """
print("ids:", len(landed), "first:", landed["scheduled"].min())
"""


@pytest.mark.slow
def test_killed_workers_and_a_rerun_lose_and_repeat_nothing(s3, tmp_path):
    environment, files = s3
    with cluster(tmp_path, environment, size=3) as (address, workers):
        parameters = {"SCHEDULER_ADDRESS": address, "BUCKET_URL": "s3://shared/team", "WEEKS": 2}
        run = run_lesson(
            "19",
            tmp_path / "home",
            {**parameters, "KILL_MY_WORKER": True},
            environment,
            then=[KILL_BEFORE_THE_MARKER, RERUN_A_CORRECTED_WEEK, ENDING],
        )
        assert sum(worker.poll() is None for worker in workers) == 1
    assert "A worker was killed: True" in run.text
    assert "12208 flights published" in run.text
    assert "ids: 12208 first: 2013-01-01 10:15:00+00:00" in run.text
    assert files.cat_file("shared/team/mine.txt") == b"not the lesson's"
    assert len(files.ls("shared")) == 1 and len(files.ls("shared/team")) == 2


@pytest.mark.slow
def test_no_worker_of_anothers_cluster_is_killed_unasked(tmp_path):
    (tmp_path / "my bücket").mkdir()
    (tmp_path / "my bücket" / "mine.txt").touch()
    with cluster(tmp_path, {}, size=1) as (address, [worker]):
        parameters = {"SCHEDULER_ADDRESS": address, "BUCKET_URL": str(tmp_path / "my bücket")}
        run = run_lesson("19", tmp_path / "home", {**parameters, "WEEKS": 2})
        assert worker.poll() is None
    assert "A worker was killed: False" in run.text
    assert (tmp_path / "my bücket" / "mine.txt").exists()


@pytest.mark.slow
def test_a_missing_bucket_is_named_and_not_created(s3, tmp_path):
    environment, files = s3
    with pytest.raises(PapermillExecutionError, match="Cannot write to s3://misspelt"):
        run_lesson("19", tmp_path, {"BUCKET_URL": "s3://misspelt"}, environment)
    assert not files.exists("misspelt")


def test_the_lessons_paths_leave_room_within_windows_260_characters(tmp_path):
    folder = run_lesson("19", tmp_path, {"WEEKS": 2}).folder
    paths = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
    assert any("_dlt_pipeline_state/" in path for path in paths)
    assert len(longest := max(paths, key=len)) <= LONGEST_PATH, longest


def run_on(folder, pattern="*.csv", before="", **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    places = {"RAW_FILES": f"{folder}/{pattern}", "LANDING_URL": f"{folder}/landing"}
    return run_recipe("19", folder, before, **places)


def published(folder):
    return query(folder / "warehouse.duckdb", "FROM flight_data.flights SELECT id, dep_delay")


# The first worker to finish an attempt dies before it can say so.
DIE_ONCE = """
import os, psutil, dlt

def run_then_die(pipeline, *args, run=dlt.Pipeline.run, **kwargs):
    run(pipeline, *args, **kwargs)
    if pipeline.pipeline_name == "land" and not os.path.exists("killed"):
        open("killed", "w").close()
        psutil.Process().kill()

dlt.Pipeline.run = run_then_die
"""


def test_the_recipe_publishes_each_row_once_though_a_worker_dies(tmp_path):
    files = {"a": "id,dep_delay\n1,10\n2,10.5\n", "b": "\ufeffid,dep_delay\n3,\n", "c": "id\n"}
    result = run_on(tmp_path, before=DIE_ONCE, **files)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "killed").exists() and len(list(tmp_path.glob("landing/try_*"))) > 3
    assert sorted(published(tmp_path)) == [(1, 10), (2, 10.5), (3, None)]


@pytest.mark.slow
def test_the_recipe_keeps_its_table_until_a_sound_delivery_replaces_it(tmp_path):
    assert run_on(tmp_path, a="id,dep_delay\n1,10\n2,20\n").returncode == 0
    assert "No rows were landed" in run_on(tmp_path, pattern="*.tsv").stderr
    assert run_on(tmp_path, a="id,dep_delay\n1,soon\n").returncode != 0
    assert sorted(published(tmp_path)) == [(1, 10), (2, 20)]

    stale = (
        "import dlt\nif __name__ == '__main__':"
        " dlt.pipeline('warehouse').extract([{'id': 9}], table_name='flights')"
    )
    assert run_on(tmp_path, before=stale, a="id,dep_delay\n1,5\n").returncode == 0
    assert published(tmp_path) == [(1, 5)]
