"""The servers under the cluster: PostgreSQL, Redis, and SeaweedFS as S3. Each listens on loopback only."""

import os
import pwd
import signal
import stat
import tempfile
from pathlib import Path
from typing import Any

import psycopg
import redis
import requests
from pyarrow import fs

from infra import programs
from infra.processes import Service
from infra.state import LOOPBACK, State

BUCKET = "failmine"


def postgres_url(state: State, scheme: str = "postgresql") -> str:
    return f"{scheme}://airflow:{state.secret('postgres')}@{LOOPBACK}:{state.port('postgres')}/postgres"


def postgres(state: State) -> Service:
    (initdb,) = programs.find("initdb")
    account = _postgres_account()
    home = _postgres_home(state, account)
    if not (home / "data/PG_VERSION").exists():
        password = state.write_private("postgres/password", state.secret("postgres")).resolve()
        if account:
            os.chown(password, account["user"], account["group"])
        arguments = ["--username=airflow", f"--pwfile={password}", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale"]
        state.processes.run("initdb", [initdb, *arguments, home / "data"], cwd=home, **account)
    return Service(
        "postgres",
        [
            *(initdb.resolve().with_name("postgres"), "-D", home / "data"),
            *("-h", LOOPBACK, "-p", str(state.port("postgres")), "-c", "unix_socket_directories="),
        ],
        lambda: _postgres_answers(postgres_url(state)),
        stop_signal=signal.SIGINT,  # On SIGTERM it would wait for its clients.
        options={"cwd": home, **account},
    )


def _postgres_account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _postgres_home(state: State, account: dict[str, Any]) -> Path:
    home = state.folder / "postgres"
    if not home.exists():
        home.unlink(missing_ok=True)
        if account and not all(folder.stat().st_mode & stat.S_IXOTH for folder in home.parents):
            # The other user cannot reach a checkout in root's own folder.
            home.symlink_to(tempfile.mkdtemp(prefix="failmine-postgres-", dir="/var/tmp"))
        else:
            home.mkdir(mode=0o700)
        if account:
            os.chown(home, account["user"], account["group"])
    return home.resolve()


def _postgres_answers(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True


def redis_url(state: State) -> str:
    return f"redis://:{state.secret('redis')}@{LOOPBACK}:{state.port('redis')}/0"


def redis_server(state: State) -> Service:
    (program,) = programs.find("redis-server")
    settings = f'bind {LOOPBACK}\nport {state.port("redis")}\nrequirepass {state.secret("redis")}\nsave ""\n'
    return Service(
        "redis",
        [program, state.write_private("redis.conf", settings)],
        lambda: _redis_answers(redis_url(state)),
        options={"cwd": state.folder},
    )


def _redis_answers(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, socket_timeout=5) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def s3_environment(state: State) -> dict[str, str]:
    """With all of these set, no S3 client goes looking for a cloud account."""
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{state.port('s3')}",
        "AWS_ENDPOINT_URL_S3": f"http://{LOOPBACK}:{state.port('s3')}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "failmine",
        "AWS_SECRET_ACCESS_KEY": state.secret("s3"),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def seaweedfs(state: State) -> Service:
    (weed,) = programs.find("weed")
    data = state.subfolder("seaweedfs")
    ports = [
        f"-{part}.port{suffix}={state.port(part + suffix)}"
        for part in ("master", "volume", "filer", "s3")
        for suffix in ("", ".grpc")
    ]
    return Service(
        "seaweedfs",
        [
            *(weed, "server", f"-dir={data}", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", *ports),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-master.electionTimeout=1s"),
            *("-volume.max=0", "-volume.preStopSeconds=0", "-filer", "-s3", "-s3.port.iceberg=0"),
        ],
        lambda: _bucket_takes_writes(state),
        # It takes the keys of its one account from the same variables as its clients.
        environment=s3_environment(state),
        options={"cwd": data},
    )


def _bucket_takes_writes(state: State) -> bool:
    settings = s3_environment(state)
    try:
        get(f"{settings['AWS_ENDPOINT_URL']}/healthz")
        s3 = s3_filesystem(settings)
        s3.create_dir(BUCKET)
        with s3.open_output_stream(f"{BUCKET}/.ready") as stream:
            stream.write(b"ready")
    except OSError:
        return False
    return True


def s3_filesystem(settings: dict[str, str]) -> fs.S3FileSystem:
    return fs.S3FileSystem(
        endpoint_override=settings["AWS_ENDPOINT_URL"],
        region=settings["AWS_REGION"],
        access_key=settings["AWS_ACCESS_KEY_ID"],
        secret_key=settings["AWS_SECRET_ACCESS_KEY"],
        allow_bucket_creation=True,
    )


def get(url: str) -> requests.Response:
    """Ask one of our own services, never through a proxy."""
    with requests.Session() as session:
        session.trust_env = False
        response = session.get(url, timeout=10)
    response.raise_for_status()
    return response
