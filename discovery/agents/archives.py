"""The files of policies and checkpoints: NumPy archives of arrays and one JSON header, with no pickle."""

import io
import json
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar
from zipfile import ZipFile

import numpy as np

from cycles.errors import InputError

MAX_BYTES = 2**32  # unpacked

Restored = TypeVar("Restored")


class _MissingMember(KeyError):
    """Unlike a plain KeyError, this can only mean a file that the archive lacks."""


class _Members(dict[str, np.ndarray]):
    def __missing__(self, name: str) -> np.ndarray:
        raise _MissingMember(name)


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
        arrays = _Members(_unzipped(path, what))
        header = json.loads(arrays["json"].item())
        del arrays["json"]
        if (found := header["format_version"]) != version:
            raise InputError(f"{path} has format version {found}, and this release reads version {version}.")
        return restore(header, arrays)
    except InputError:
        raise
    except _MissingMember as error:
        raise InputError(f"{path} is not a whole {what} file: it lacks {error.args[0]}.npy.") from error
    except Exception as error:  # Zip, NumPy, JSON and torch each report damage in several ways.
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
        raise InputError(f"{path} is not a {what} file, or is damaged.") from error


def _unzipped(path: Path, what: str) -> dict[str, np.ndarray]:
    """The arrays by name. Zipping them again by hand may have put them in a folder, beside other files."""
    arrays = {}
    with ZipFile(path) as archive:  # Its checksums find damage.
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_BYTES:,} bytes, the limit for a {what}.")
        for entry in archive.infolist():
            member = PureWindowsPath(entry.filename)  # which splits at either slash
            if member.suffix != ".npy" or member.name.startswith("."):  # macOS adds ._NAME for each file.
                continue
            if member.stem in arrays:
                raise InputError(f"{path} holds {member.name} twice. It must hold only one {what}.")
            try:
                content = archive.read(entry.filename)
            except RuntimeError as error:
                raise InputError(
                    f"Cannot unpack {path}: it has a password, or a compression that Python lacks. "
                    "Zip it again without."
                ) from error
            arrays[member.stem] = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    return arrays
