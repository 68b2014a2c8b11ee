"""The speed-up of two one-process Celery workers over one, on the nightly DAG's extraction stage.

    python -m benchmarks.workers [--size 500] [--history FILE]

It starts the cluster of `make cluster`, so it needs that cluster's programs, and their load is in the times. Each run
starts from the same pulled lake on S3. The stage lasts from the start of the first extract task to the end of the last.
"""

import os
import sys
from datetime import datetime
from pathlib import Path

from pyarrow import fs

from benchmarks import logs
from benchmarks.measuring import arguments_of, holds
from infra import deployments, servers
from infra.api import NIGHTLY, Api
from infra.processes import LaunchError
from infra.state import State
from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS
from mining.pipeline.pull.sources import pull

TARGET = 1.8


def extraction_seconds(state: State, api: Api, pulled: Path, run_id: str) -> float:
    s3 = servers.s3_filesystem(servers.s3_environment(state))
    s3.delete_dir_contents(f"{servers.BUCKET}/lake", missing_dir_ok=True)
    fs.copy_files(str(pulled), f"{servers.BUCKET}/lake", destination_filesystem=s3)
    api.post(f"dags/{NIGHTLY}/dagRuns", dag_run_id=run_id, logical_date=None)
    run = api.ended_run(NIGHTLY, run_id, every_s=5)
    tasks = [task for task in run["task_instances"] if task["task_id"] == "extract"]
    if run["state"] != "success" or any(task["try_number"] != 1 for task in tasks):
        raise LaunchError(f"a task of the run {run_id} failed, so its time means nothing")
    start = min(datetime.fromisoformat(task["start_date"]) for task in tasks)
    return (max(datetime.fromisoformat(task["end_date"]) for task in tasks) - start).total_seconds()


def measure(state: State, pulled: Path) -> tuple[float, float]:
    """Seconds with one worker, and with two."""
    config = state.write_private("failmine.toml", "workers = 2\n")
    paused = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true"}
    api = Api(state, deployments.start_cluster(state, config, state.port("ui"), overrides=paused))
    # This run finds no lake. It warms the services up.
    api.unpause(NIGHTLY)
    api.ended_run(NIGHTLY, "scheduled")
    with_two = extraction_seconds(state, api, pulled, "two-workers")
    state.processes.stop("worker-2")
    return extraction_seconds(state, api, pulled, "one-worker"), with_two


def main() -> bool:
    parser = arguments_of(__doc__)
    parser.add_argument("--size", type=int, default=500, help="megabytes of made-up logs")
    parser.add_argument("--history", type=Path, help="an import file, folder or archive of real logs, in their place")
    options = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with deployments.temporary_state() as state:
        config = Config(lake=str(state.folder / "pulled"))
        pull(config, [str(options.history or logs.write_jobs(state.folder / "dense", logs.dense_logs(), options.size))])
        sizes = Lake.open(config.location)[DOCUMENTS].read(["text_bytes"])["text_bytes"].drop_null().to_pylist()
        with_one, with_two = measure(state, Path(config.lake))
    megabytes = sum(sizes) / 10**6
    print(f"Extraction of {megabytes:,.0f} MB in {len(sizes):,} documents, on {os.cpu_count()} cores")
    print(f"one worker   {with_one:6.1f} s  {megabytes / with_one:5.1f} MB/s")
    print(f"two workers  {with_two:6.1f} s  {megabytes / with_two:5.1f} MB/s")
    return holds("Speed-up of two workers over one", with_one / with_two, TARGET, at_least=True)


if __name__ == "__main__":
    try:
        sys.exit(not main())
    except LaunchError as error:
        sys.exit(str(error))
