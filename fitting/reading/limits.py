"""The largest and the smallest inputs that are read."""

from cycles.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1000
MAX_RUNS = 1000
MAX_LINE_LENGTH = 20_000
MAX_WORKBOOK_CELLS = 10_000_000
MIN_SAMPLES = 3
LONG_RECORD = 10  # Rows. In a shorter table each may be a corner of the path.


def check_length(samples: int) -> None:
    check_limit("samples", samples, MAX_ROWS)
    if samples < MIN_SAMPLES:
        raise InputError(f"Too few points: there are {samples}, and at least {MIN_SAMPLES} are needed.")


def check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
