"""A folder on the local disk or under an S3 prefix."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mining.errors import LakeError, UsageError

_S3 = "s3://"


@dataclass(frozen=True)
class Location:
    """`uri` is an absolute path or `s3://bucket/prefix`."""

    uri: str

    @classmethod
    def parse(cls, given: str | os.PathLike[str], base: Path | None = None) -> "Location":
        """Relative paths start at `base`, else at the current folder."""
        text = os.fspath(given)
        if text.lower().startswith(_S3):
            if not text[len(_S3) :].strip("/"):
                raise UsageError(f"{text} names no bucket; write s3://BUCKET/PREFIX")
            return cls(_S3 + text[len(_S3) :].strip("/"))
        if "://" in text or not text:
            raise UsageError(f"{text!r} is neither a folder nor an s3:// URL")
        return cls(str(((base or Path.cwd()) / Path(text).expanduser()).resolve()))

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.uri}/{name}")

    @property
    def is_s3(self) -> bool:
        return self.uri.startswith(_S3)

    @property
    def path(self) -> str:
        """The location as `filesystem` names it."""
        return self.uri.removeprefix(_S3)

    @property
    def filesystem(self) -> Any:
        from pyarrow import fs

        return _s3_filesystem(_s3_endpoint(), _s3_region()) if self.is_s3 else fs.LocalFileSystem()

    @property
    def delta_options(self) -> dict[str, str] | None:
        """What deltalake needs beyond the AWS variables that it reads itself."""
        if not self.is_s3:
            return None
        options = {"aws_region": _s3_region(), "max_retries": "3", "retry_timeout": "30s"}
        if endpoint := _s3_endpoint():
            options |= {"aws_endpoint_url": endpoint, "allow_http": str(endpoint.startswith("http://")).lower()}
        return options

    def exists(self) -> bool:
        with storage_errors(f"cannot read {self}"):
            return bool(self.filesystem.get_file_info(self.path).is_file) if self.is_s3 else Path(self.uri).exists()

    def stamp(self) -> tuple[int, int] | None:
        """The file's size and time, or None if there is no such file."""
        with storage_errors(f"cannot read {self}"):
            if self.is_s3:
                info = self.filesystem.get_file_info(self.path)
                return (info.size, info.mtime_ns) if info.is_file else None
            with suppress(FileNotFoundError):
                found = Path(self.uri).stat()
                return found.st_size, found.st_mtime_ns
            return None

    def read_bytes(self) -> bytes | None:
        """The file's content, or None if there is no such file."""
        with storage_errors(f"cannot read {self}"):
            try:
                if not self.is_s3:
                    return Path(self.uri).read_bytes()
                # pyarrow asks for the size, and then for that many bytes. Another run may replace the file in between.
                while True:
                    with self.filesystem.open_input_file(self.path) as stream:
                        size, data = stream.size(), bytes(stream.read())
                    if size == len(data) == self.filesystem.get_file_info(self.path).size:
                        return data
            except (FileNotFoundError, NotADirectoryError):
                return None

    def write_bytes(self, data: bytes) -> None:
        """Replace the file in one step, so that no reader sees half of it."""
        with storage_errors(f"cannot write {self}"):
            if self.is_s3:
                with self.filesystem.open_output_stream(self.path, compression=None) as stream:
                    stream.write(data)
                return
            path = Path(self.uri)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{uuid.uuid4().hex}.partial")
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def delete(self) -> None:
        """Remove the file, unless another run has."""
        with storage_errors(f"cannot delete {self}"), suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path)

    def delete_folder(self) -> None:
        """Remove the folder with all that it holds, unless another run has."""
        with storage_errors(f"cannot delete {self}"), suppress(FileNotFoundError):
            self.filesystem.delete_dir(self.path)

    def names(self) -> list[str]:
        """The names directly inside this folder. On a disk this loads no pyarrow, which a query does not need."""
        if self.is_s3:
            return [info.base_name for info in self.listing()]
        with storage_errors(f"cannot list {self}"):
            return [path.name for path in Path(self.uri).glob("*")]

    def listing(self, *, recursive: bool = False) -> list[Any]:
        """The `pyarrow.fs.FileInfo` of everything inside this folder."""
        from pyarrow import fs

        with storage_errors(f"cannot list {self}"):
            return list(
                self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=recursive))
            )


@contextmanager
def storage_errors(what: str) -> Iterator[None]:
    """Turn the errors of the disk and of S3 into one line that says what was being done."""
    try:
        yield
    except OSError as error:
        raise LakeError(f"{what}: {one_line(error.strerror or error)}") from error


def one_line(error: object) -> str:
    # deltalake joins an error's causes with coloured arrows.
    return " ".join(re.sub(r"\s*(?:\x1b\[\d+m)?↳(?:\x1b\[0m)?", ":", str(error)).split())


def _s3_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None


def _s3_region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


@cache
def _s3_filesystem(endpoint: str | None, region: str) -> Any:
    from pyarrow import fs

    # A call is tried three times, so a server that has gone silent is an error after 90 s.
    # With a delayed open, a small file is one PUT instead of a multipart upload's three calls.
    return fs.S3FileSystem(
        endpoint_override=endpoint, region=region, connect_timeout=10, request_timeout=30, allow_delayed_open=True
    )
