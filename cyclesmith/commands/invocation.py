"""What every command does around its function: settings in, progress shown, result printed and saved."""

import inspect
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from cycles.errors import InputError, shown
from cyclesmith.results import files, folders

if TYPE_CHECKING:
    from cycles.account import Result

_SECONDS_BETWEEN_LINES = 5


@dataclass(frozen=True)
class Invocation:
    """A run with a `label` is always saved, in a new folder under results/ if `out` is None."""

    settings: list[str] | None = None
    out: Path | None = None
    formats: list[str] | None = None
    as_json: bool = False
    label: str | None = None
    resumed: Path | None = None

    def call(self, function: Callable[..., "Result"], *arguments: object, **options: object) -> "Result":
        """Call, print and save."""
        with self._folder() as folder:
            return self._finish(self._invoke(function, arguments, options), folder)

    def search(
        self, function: Callable[..., "Result"], task: str, resume: Path | None, **options: object
    ) -> "Result":
        """As `call`, for a function that shows progress and keeps checkpoints in the folder."""
        if resume is not None and not resume.is_dir():
            raise InputError(f"Cannot resume from {resume}: there is no such folder.")
        run = replace(self, out=self.out or resume, label=Path(task).stem, resumed=resume)
        with run._folder() as folder:
            with _progress() as progress:
                result = run._invoke(
                    function, (task,), options | {"resume": resume, "out": folder, "progress": progress}
                )
            return run._finish(result, folder)

    def note(self, text: str) -> None:
        """Tell the user, without touching standard output."""
        print(text, file=sys.stderr)

    @contextmanager
    def _folder(self) -> Iterator[Path | None]:
        files.check_formats(self.formats or ())
        if self.out is None and self.label is None:
            if self.formats:
                raise InputError("--format needs --out, the folder to save the figures in.")
            yield None
        else:
            with folders.claimed(self.out, self.label or "", self.resumed) as folder:
                yield folder

    def _invoke(
        self, function: Callable[..., "Result"], arguments: tuple[object, ...], options: dict[str, object]
    ) -> "Result":
        settings = dict(map(_name_and_value, self.settings or ()))
        by_position = list(inspect.signature(function).parameters.values())[: len(arguments)]
        reserved = {*options, *(each.name for each in by_position if each.kind != each.POSITIONAL_ONLY)}
        for name in settings.keys() & reserved:
            raise InputError(f"{name} is not given with --set. See --help for the command's own options.")
        given = {name: value for name, value in options.items() if value is not None}
        with redirect_stdout(sys.stderr):  # Other people's environments may print.
            return function(*arguments, **given, **settings)

    def _finish(self, result: "Result", folder: Path | None) -> "Result":
        command = shlex.join(["cyclesmith", *sys.argv[1:]])
        # Printing comes first, so that a disk that has filled up meanwhile does not lose the result.
        print(files.as_json(result, command) if self.as_json else result, flush=True)
        if folder is not None:
            if self.resumed and (earlier := folders.move_results_aside(folder)):
                self.note(f"The earlier results are now in {earlier}.")
            names = files.save(result, folder, formats=self.formats or (), command=command)
            self.note(f"\nSaved in {folder}: {', '.join(path.name for path in names)}")
        return result


def exit_if_invalid(result: object) -> None:
    """End with status 1 if the result is a validation that failed."""
    if not getattr(result, "valid", True):
        raise typer.Exit(1)


def _name_and_value(setting: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in setting.partition("="))
    if not name or not value:
        raise InputError(f"--set needs NAME=VALUE, such as T_h=500, not {shown(setting)}.")
    return name, value


@contextmanager
def _progress() -> Iterator[Callable[[int, float], None]]:
    """A live line on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Preparing. A first run compiles, which takes a while.") as status:
            yield lambda evaluations, best: status.update(_progress_line(evaluations, best))
        return
    due = 0.0

    def log(evaluations: int, best: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(_progress_line(evaluations, best), file=sys.stderr)

    yield log


def _progress_line(evaluations: int, best: float) -> str:
    return f"Searching: {evaluations:,} evaluations, best score {best:.10g}"
