"""What every command does around its function: settings in, progress shown, result printed and saved."""

import inspect
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import cyclesmith
from cycles.errors import InputError, shown
from cyclesmith.commands.terminal import progress_shown
from cyclesmith.results import files, folders

if TYPE_CHECKING:
    from cycles.account import Result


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
            inputs = _inputs(*arguments[:1]) if folder and arguments else {}
            return self._finish(self._invoke(function, arguments, options), folder, inputs)

    def search(
        self, function: Callable[..., "Result"], task: str, resume: Path | None, **options: object
    ) -> "Result":
        """As `call`, for a function that shows progress and keeps checkpoints in the folder."""
        line = "Searching: {:,} evaluations, best score {:.10g}"
        return self._resumable(function, (task,), Path(task).stem, line, options | {"resume": resume})

    def sweep_or_call(
        self, function: Callable[..., "Result"], subject: str, sweeping: dict[str, Any], **options: Any
    ) -> "Result":
        """`sweeping` holds --sweep, and the options that such a command takes only with it."""
        if sweeping["sweeps"]:
            return self.sweep(function.__name__, subject, **sweeping, **options)
        for name in (name for name, value in sweeping.items() if value):
            raise InputError(f"--{name} needs --sweep.")
        return self.call(function, subject, **options)

    def sweep(self, command: str, subject: str, sweeps: list[str], **options: object) -> "Result":
        """As `search`, for a command that is run at each point of --sweep."""
        over = dict(_name_and_value(each, "--sweep", "r=4,6,8 or T_h=400:600:5") for each in sweeps)
        if len(over) < len(sweeps):
            raise InputError("--sweep has the same name twice.")
        label, line = f"sweep-{Path(subject).stem}", "Sweeping: {:,} of {:,} points"
        return self._resumable(cyclesmith.sweep, (command, subject, over), label, line, options)

    def note(self, text: str) -> None:
        """Tell the user, without touching standard output."""
        print(text, file=sys.stderr)

    def _resumable(
        self,
        function: Callable[..., "Result"],
        arguments: tuple[object, ...],
        label: str,
        line: str,
        options: dict[str, Any],
    ) -> "Result":
        if (resume := options["resume"]) is not None and not resume.is_dir():
            raise InputError(f"Cannot resume from {resume}: there is no such folder.")
        run = replace(self, out=self.out or resume, label=label, resumed=resume)
        with run._folder() as folder:
            with progress_shown(line) as progress:
                result = run._invoke(function, arguments, options | {"out": folder, "progress": progress})
            return run._finish(result, folder, {})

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
        settings = dict(_name_and_value(each, "--set", "T_h=500") for each in self.settings or ())
        by_position = list(inspect.signature(function).parameters.values())[: len(arguments)]
        reserved = {*options, *(each.name for each in by_position if each.kind != each.POSITIONAL_ONLY)}
        for name in settings.keys() & reserved:
            raise InputError(f"{name} is not given with --set. See --help for the command's own options.")
        given = {name: value for name, value in options.items() if value is not None}
        given |= settings
        if function.__name__ == "validate":
            given = self._with_own_gas(Path(str(arguments[0])), given)
        with redirect_stdout(sys.stderr):  # Other people's environments may print.
            return function(*arguments, **given)

    def _with_own_gas(self, trace: Path, given: dict[str, Any]) -> dict[str, Any]:
        from cyclesmith.results.saved import with_own_gas

        if (settings := with_own_gas(trace, given)) != given:
            self.note(f"The gas, and any limits, are those of {trace.with_name('result.json')}.")
        return settings

    def _finish(self, result: "Result", folder: Path | None, inputs: dict[str, bytes]) -> "Result":
        command = shlex.join(["cyclesmith", *sys.argv[1:]])
        # Printing comes first, so that a disk that has filled up meanwhile does not lose the result.
        print(files.as_json(result, command) if self.as_json else result, flush=True)
        if folder is not None:
            if self.resumed and (earlier := folders.move_results_aside(folder)):
                self.note(f"The earlier results are now in {earlier}.")
            names = files.save(result, folder, formats=self.formats or (), command=command, inputs=inputs)
            self.note(f"\nSaved in {folder}: {', '.join(path.name for path in names)}")
        return result


def exit_if_invalid(result: object) -> None:
    """End with status 1 if the result is a validation that failed."""
    if getattr(result, "valid", None) is False:
        raise typer.Exit(1)


def _name_and_value(text: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"{option} needs NAME=VALUE, such as {example}, not {shown(text)}.")
    return name, value


def _inputs(subject: object) -> dict[str, bytes]:
    from discovery.inputs import inputs_of  # Only a run that is saved need wait for this import.

    return inputs_of(subject)
