"""Files on disk: reading one up to a limit, and writing one so that a crash never leaves half of it."""

import os
from pathlib import Path
from uuid import uuid4

from cycles.errors import InputError


def read_at_most(path: str | os.PathLike[str], limit: int) -> bytes:
    """The content of a file. One that cannot be read, or has more than `limit` bytes, is refused."""
    try:
        with open(path, "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise InputError(f"Cannot read {path}: it is larger than the limit of {limit:,} bytes.")
    return content


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content` in one step. Text is written as UTF-8."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
