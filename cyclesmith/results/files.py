"""A result as files: JSON, figures, its own attachments, and the report."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cycles.errors import unknown_name
from cycles.saving import write_atomically
from cyclesmith import __version__
from cyclesmith.results import folders

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cycles.account import Result

FORMAT_VERSION = 1
FIGURE_FORMATS = ("png", "svg", "pdf")


def as_json(result: "Result", command: str | None = None) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    content = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "command": command,
        **result.to_json(),
    }
    text = json.dumps(content, default=lambda array: array.tolist())
    return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)


def check_formats(formats: Iterable[str]) -> None:
    """Refuse a format that figures are not saved in."""
    for name in formats:
        if name not in FIGURE_FORMATS:
            raise unknown_name("figure format", name, FIGURE_FORMATS)


def save(
    result: "Result",
    folder: str | os.PathLike[str],
    *,
    formats: Iterable[str] = (),
    command: str | None = None,
    inputs: Mapping[str, bytes] | None = None,
) -> list[Path]:
    """Write any result into a folder that holds no earlier one, and return the files.

    Figures are saved as PNG and in `formats`. `command` is recorded as the way to repeat the run.
    `inputs` are the user's files by name, to keep copies of. A search has its own.

    >>> import cycles, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save(cycles.derive("carnot"), folder)][-2:]
    ['cycle.png', 'report.html']
    """
    from matplotlib import rc_context

    from cyclesmith.results.report import page

    check_formats(formats := list(dict.fromkeys(["png", *formats])))
    with folders.claimed(Path(folder), "") as target:
        write_atomically(target / "result.json", as_json(result, command) + "\n")
        write_atomically(target / "result.txt", f"{result}\n".encode(errors="replace"))
        for name, write in (attachments := result.attachments()).items():
            write(target / name)
        copies = folders.keep_copies(target, inputs or getattr(result, "inputs", {}))
        with rc_context({"text.usetex": False}):  # Labels hold users' text, and LaTeX may be missing.
            pictures = {
                f"{name}.{kind}": _rendered(figure, kind)
                for name, figure in result.figures().items()
                for kind in formats
            }
        shown = {name: content for name, content in pictures.items() if name.endswith(".png")}
        files = pictures | {"report.html": page(result, shown, command).encode(errors="replace")}
        for name, content in files.items():
            write_atomically(target / name, content)
    return [target / name for name in ("result.json", "result.txt", *attachments, *copies, *files)]


def _rendered(figure: "Figure", kind: str) -> bytes:
    content = io.BytesIO()
    if kind == "png" and hasattr(figure.canvas, "print_png"):  # `savefig` would draw it twice.
        figure.canvas.print_png(content)
    else:
        figure.savefig(content, format=kind)
    return content.getvalue()
