"""The user's own file that a command runs, of which its result keeps a copy."""

import os
from pathlib import Path

MAX_BYTES = 2**24  # a larger file is not copied


def inputs_of(subject: object) -> dict[str, bytes]:
    """The name and bytes of the TOML file that `subject` names, or of FILE.py in FILE.py:NAME, if any."""
    text = os.fspath(subject) if isinstance(subject, str | os.PathLike) else ""
    path = Path(text.rpartition(":")[0] if ".py:" in text else text)
    is_kept = path.suffix.lower() in (".toml", ".py") and path.is_file() and path.stat().st_size <= MAX_BYTES
    return {path.name: path.read_bytes()} if is_kept else {}
