"""What every command does around its function: settings in, progress shown, result printed and saved."""

import inspect
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, fields, replace
from functools import update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import cyclesmith
from cycles.errors import InputError, shown
from cyclesmith.commands.options import LONG_RUN
from cyclesmith.commands.terminal import progress_shown, tell
from cyclesmith.results import files, folders

if TYPE_CHECKING:
    from cycles.account import Result

Function = Callable[..., "Result"]
Command = Callable[..., None]


@dataclass(frozen=True)
class Invocation:
    """The shared options of one command line. `options` go to its function, and the rest are used here.

    A run with a `label` is always saved, in a new folder under results/ if `out` is None.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    settings: list[str] | None = None
    sweeps: list[str] | None = None
    out: Path | None = None
    formats: list[str] | None = None
    as_json: bool = False
    label: str | None = None

    def always_saved(self, label: str) -> "Invocation":
        """The same run with this `label`. A resumed one is saved where it was, unless `out` is given."""
        return replace(self, label=label, out=self.out or self.options.get("resume"))

    def call(self, function: Function, *subject: object, **options: object) -> None:
        """Call, print and save."""
        with self._folder() as folder:
            inputs = _inputs(*subject) if folder and subject else {}
            self._finish(self._invoke(function, subject, options), folder, inputs)

    def search(self, function: Function, task: str, **options: object) -> None:
        """As `call`, for a function that shows progress and keeps checkpoints in the folder."""
        line = "Searching: {:,} evaluations, best score {:.10g}"
        self.always_saved(Path(task).stem)._with_progress(function, (task,), line, options)

    def sweep(self, command: str, subject: str, **options: object) -> None:
        """As `search`, for a command that is run at each point of --sweep."""
        pairs = [_name_and_value(each, "--sweep", "r=4,6,8 or T_h=400:600:5") for each in self.sweeps or ()]
        if len(over := dict(pairs)) < len(pairs):
            raise InputError("--sweep has the same name twice.")
        run, line = self.always_saved(f"sweep-{Path(subject).stem}"), "Sweeping: {:,} of {:,} points"
        run._with_progress(cyclesmith.sweep, (command, subject, over), line, options)

    def sweep_or_call(self, function: Function, subject: str, **options: object) -> None:
        """`sweep` if --sweep is given, and otherwise `call`, which refuses the options of a long run."""
        if self.sweeps:
            return self.sweep(function.__name__, subject, **options)
        for name in (each.name for each in LONG_RUN if self.options[each.name] is not None):
            raise InputError(f"--{name} needs --sweep.")
        return self.call(function, subject, **options)

    def _with_progress(
        self, function: Function, arguments: tuple[object, ...], line: str, options: dict[str, object]
    ) -> None:
        if (resume := self.options["resume"]) is not None and not resume.is_dir():
            raise InputError(f"Cannot resume from {resume}: there is no such folder.")
        with self._folder() as folder:
            try:
                with progress_shown(line) as progress:
                    result = self._invoke(
                        function, arguments, options | {"out": folder, "progress": progress}
                    )
            except KeyboardInterrupt:
                if folder and any(folder.iterdir()):
                    tell(f"\nStopped. To go on, repeat the command with --resume {shlex.quote(str(folder))}")
                raise
            self._finish(result, folder, {})

    @contextmanager
    def _folder(self) -> Iterator[Path | None]:
        files.check_formats(self.formats or ())
        if self.out is None and self.label is None:
            if self.formats:
                raise InputError("--format needs --out, the folder to save the figures in.")
            yield None
        else:
            with folders.claimed(self.out, self.label or "", self.options.get("resume")) as folder:
                yield folder

    def _invoke(self, function: Function, arguments: tuple[object, ...], own: dict[str, object]) -> "Result":
        settings = dict(_name_and_value(each, "--set", "T_h=500") for each in self.settings or ())
        options = {**self.options, **own}
        by_position = list(inspect.signature(function).parameters.values())[: len(arguments)]
        reserved = {*options, *(each.name for each in by_position if each.kind != each.POSITIONAL_ONLY)}
        for name in settings.keys() & reserved:
            raise InputError(f"{name} is not given with --set. See --help for the command's own options.")
        given = {name: value for name, value in options.items() if value is not None}
        with redirect_stdout(sys.stderr):  # Other people's environments may print.
            return function(*arguments, **given, **settings)

    def _finish(self, result: "Result", folder: Path | None, inputs: dict[str, bytes]) -> None:
        command = shlex.join(["cyclesmith", *sys.argv[1:]])
        # Printing comes first, so that a disk that has filled up meanwhile does not lose the result.
        print(files.as_json(result, command) if self.as_json else result, flush=True)
        if folder is not None:
            if self.options.get("resume") and (earlier := folders.move_results_aside(folder)):
                tell(f"The earlier results are now in {earlier}.")
            names = files.save(result, folder, formats=self.formats or (), command=command, inputs=inputs)
            tell(f"\nSaved in {folder}: {', '.join(path.name for path in names)}")
        if getattr(result, "valid", None) is False:
            raise typer.Exit(1)


def taking(*shared: inspect.Parameter) -> Callable[[Command], Command]:
    """Give a command these options after its own. They reach it as an `Invocation`, its first argument."""

    def decorate(command: Command) -> Command:
        def called(**given: Any) -> None:
            options = {each.name: given.pop(each.name) for each in shared}
            known = {each.name: options.pop(each.name) for each in fields(Invocation) if each.name in options}
            command(Invocation(options, **known), **given)

        _, *own = inspect.signature(command).parameters.values()
        vars(called)["__signature__"] = inspect.Signature([*own, *shared])
        return update_wrapper(called, command)

    return decorate


def _name_and_value(text: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"{option} needs NAME=VALUE, such as {example}, not {shown(text)}.")
    return name, value


def _inputs(subject: object) -> dict[str, bytes]:
    from discovery.inputs import inputs_of  # Only a run that is saved need wait for this import.

    return inputs_of(subject)
