"""The terminal: output that cannot stop a run by failing, and the line that shows its progress."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

_SECONDS_BETWEEN_LINES = 5


def tell(text: str) -> None:
    """A line for the user, which leaves standard output to the result."""
    print(text, file=sys.stderr)


class Unfailing:
    """A text stream that notes its first `failure`, such as a closed pipe, and then drops all."""

    def __init__(self, stream: TextIO | None) -> None:
        self.stream: Any = stream or io.StringIO()
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        self._attempt(self.stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self.stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = self.failure or error
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # Python flushes once more as it exits.
                os.dup2(nowhere.fileno(), self.stream.fileno())


@contextmanager
def unfailing_streams() -> Iterator[Unfailing]:
    """Standard output and standard error as `Unfailing` streams. Gives the first."""
    # A closed stream's number would go to the next file that is opened, and libraries would print into that.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    output: Any = Unfailing(sys.stdout)
    errors: Any = Unfailing(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        yield output


@contextmanager
def progress_shown(line: str) -> Iterator[Callable[..., None]]:
    """A function that fills in `line` with its arguments: live on a terminal, and now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Preparing. A first run compiles, which takes a while.") as status:
            yield lambda *figures: status.update(line.format(*figures))
        return
    due = 0.0

    def log(*figures: object) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            tell(line.format(*figures))

    yield log
