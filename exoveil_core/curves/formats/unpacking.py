"""A file's bytes, decompressed, within a size limit."""

import gzip
import io
import zlib
from pathlib import Path
from typing import IO

from exoveil_core.errors import InputError, Unavailable

MAX_MEGABYTES = 100
GZIP_SIGNATURE = b"\x1f\x8b"


def unpack(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = read_within_limit(file)
    except FileNotFoundError:
        cause = "it is a dead link" if path.is_symlink() else "there is no such file"
        raise Unavailable(cause) from None
    except OSError as error:
        raise Unavailable(f"it cannot be opened ({error.strerror})") from None
    if content.startswith(GZIP_SIGNATURE):
        try:
            content = read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
        except (EOFError, OSError, zlib.error):
            raise InputError("it is a truncated or damaged gzip file") from None
    if not content or content.isspace():
        raise InputError("it is empty")
    return content


def beginning(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        zipped = file.peek().startswith(GZIP_SIGNATURE)
        return gzip.GzipFile(fileobj=file).read(size) if zipped else file.read(size)


def require_within_limit(size: int) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise InputError(f"it is larger than the limit of {MAX_MEGABYTES} MB, uncompressed")


def read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    content = file.read(MAX_MEGABYTES * 10**6 + 1)
    require_within_limit(len(content))
    return content
