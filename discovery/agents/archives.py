"""The files of policies and checkpoints: NumPy archives of arrays and one JSON header, with no pickle."""

import io
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cycles.errors import InputError

MAX_BYTES = 2**32  # unpacked

Restored = TypeVar("Restored")


def archived(header: Mapping[str, Any], arrays: Mapping[str, Any], compress: bool) -> bytes:
    content = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(content, allow_pickle=False, json=json.dumps(header, default=repr), **arrays)
    return content.getvalue()


def read_archive(
    path: Path, what: str, version: int, restore: Callable[[dict[str, Any], dict[str, np.ndarray]], Restored]
) -> Restored:
    """`restore(header, arrays)`, for a file of this format version. `what` names its kind in messages."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES:,} bytes, the limit for a {what}.")
            arrays = dict(archive)  # The archive's checksums find damage.
        header = json.loads(arrays.pop("json").item())
        if (found := header["format_version"]) != version:
            raise InputError(f"{path} has format version {found}, and this release reads version {version}.")
        return restore(header, arrays)
    except InputError:
        raise
    except Exception as error:  # Zip, NumPy, JSON and torch each report damage in several ways.
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
        raise InputError(f"{path} is not a {what} file, or is damaged.") from error
