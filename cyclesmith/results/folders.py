"""A folder for results: found writable before the work starts, and free of earlier results."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from cycles.errors import InputError
from cycles.saving import write_atomically

RESULT_FILES = re.compile(
    r"result\.(json|txt)|sweep\.csv|report\.html|trace\.csv|policy\.npz|piston\.gif"
    r"|working\.tex|(states|legs)(-\d+)?\.(csv|tex)"
    r"|(cycle|fit|sweep|training|lineage|figure-.*)\.(png|svg|pdf)"
)
_ROOM_NEEDED = 2**22  # bytes, which a usual result takes at most


@contextmanager
def claimed(out: Path | None, label: str, resumed: Path | None = None) -> Iterator[Path]:
    """`out`, or else a new results/LABEL-N. Folders made here go again if the run leaves them empty."""
    parent = out or Path("results")
    made = [each for each in (parent, *parent.parents) if not each.exists()]
    try:
        try:
            parent.mkdir(parents=True, exist_ok=True)
            folder = out or _numbered(parent, re.sub(r"[^\w-]+", "-", label)[:60])
            made = made if out else [folder, *made]
            with tempfile.TemporaryFile(dir=folder) as probe:
                probe.write(bytes(_ROOM_NEEDED))
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"Cannot save results in {parent}: {cause}.") from error
        if not (resumed and folder.samefile(resumed)) and (earlier := results_in(folder)):
            raise InputError(f"{folder} holds earlier results ({earlier[0].name}). Choose another folder.")
        yield folder
    finally:
        with suppress(OSError):
            for each in made:
                each.rmdir()


def move_results_aside(folder: Path) -> Path | None:
    """Move the results of a run that is being resumed into a new subfolder, if it has any."""
    if not (earlier := results_in(folder)):
        return None
    aside = _numbered(folder, "earlier")
    for path in earlier:
        path.rename(aside / path.name)
    return aside


def keep_copies(folder: Path, inputs: Mapping[str, bytes]) -> list[str]:
    """Write each under its own name, with a number before it if another file has that. Returns the names."""
    kept = []
    for name, content in inputs.items():
        paths = (folder / (f"{number}-{name}" if number > 1 else name) for number in count(1))
        path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
        if not path.exists():
            write_atomically(path, content)
        kept.append(path.name)
    return kept


def results_in(folder: Path) -> list[Path]:
    """The files there that saving a result could replace."""
    return sorted(path for path in folder.iterdir() if RESULT_FILES.fullmatch(path.name))


def _numbered(parent: Path, label: str) -> Path:
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{label}-{number}").mkdir()
            break
    return folder
