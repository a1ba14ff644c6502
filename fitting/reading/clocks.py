"""Times of day and durations, such as `12:00:05.25`, as seconds. A date beside them counts its days."""

import math
import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cycles.errors import InputError, shown
from cycles.trace import Array

# Without hours only a fraction shows that `02:03.5` is minutes and seconds.
_CLOCK = re.compile(
    r"(?<![\d:+-])(?:(\d{1,6}):|(?=\d+:\d\d[.,]\d))(\d\d?):(\d\d)(?:[.,:](\d{1,9}))?(?: ?[-+]\d\d:?\d\d)?",
    re.ASCII,
)
_HALF_DAY = re.compile(
    r"(?P<late>(?<![a-z])p\.? ?m\b|午後|下午|오후)|(?<![a-z])a\.? ?m\b|午前|上午|오전", re.I
)
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}")
_WORDED_DATE = re.compile(r"(\d{1,4}[-./ ]+[^\W\d]{3,9}|[^\W\d]{3,9}\.? \d\d?,)[-./ ]+\d{1,4}")
_DATE_HEADER = re.compile(r"date|datum|fecha|日期|日付", re.IGNORECASE)
_DATE_PART = re.compile(r"\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
# For `strptime`, of a date's parts. The last two serve a month's name in another language.
_DATE_FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %m", "%m %d"),
    *("%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%d %b", "%b %d", "%Y%m%d", "%d %Y", "%d"),
)
_HOUR, _DAY = 3600, 24 * 3600


class Calendar(NamedTuple):
    """The `form` of a column's dates, and the day from which they are counted."""

    form: str
    first_day: float


def seconds(cell: str, calendar: Calendar | None = None) -> float:
    """The time in a cell, or NaN if there is none. Without a calendar its date is ignored."""
    if ":" not in cell or not (match := _CLOCK.search(cell)):
        return math.nan
    hours, minutes, whole, fraction = map(str, match.groups("0"))
    half = _HALF_DAY.search(cell)
    hour = int(hours) % 12 + 12 * bool(half["late"]) if half and int(hours) <= 12 else int(hours)
    days = _day(_date_in(cell), calendar.form) - calendar.first_day if calendar else 0
    return _DAY * days + _HOUR * hour + 60 * int(minutes) + float(f"{whole}.{fraction}")


def all_seconds(cells: NDArray[np.str_], calendar: Calendar | None) -> Array:
    """As `seconds`, asking it only where more than the minutes and seconds differ from the last cell."""
    if not (match := _CLOCK.search(cells[0])):
        return np.array([seconds(cell, calendar) for cell in cells.tolist()])
    codes = cells.astype(f"U{np.strings.str_len(cells).max()}").view(np.uint32).reshape(len(cells), -1)
    places = [place for group in (2, 3, 4) for place in range(*match.span(group))]
    worths = [600, 60][-len(match[2]) :] + [10.0 ** (1 - each) for each in range(2 + len(match[4] or ""))]
    digits = codes[:, places] - ord("0")
    codes[:, places] *= digits > 9
    within = np.where(digits > 9, 0, digits) @ worths
    is_new = np.append(True, (codes[1:] != codes[:-1]).any(axis=1))
    # A cell whose clock stands elsewhere has other digits in those places.
    is_new |= codes[:, match.end(2)] != ord(":")
    rest = [seconds(cell, calendar) for cell in cells[is_new].tolist()] - within[is_new]
    return within + rest[is_new.cumsum() - 1]


def is_beside_clock(cell: str, header: str) -> bool:
    """Whether a cell is a date, or `AM` or `PM`, and so belongs to a clock time in another column."""
    is_date = _DATE_HEADER.fullmatch(header) or _DATE.fullmatch(cell) or _WORDED_DATE.fullmatch(cell)
    return ":" not in cell and bool(is_date or _HALF_DAY.fullmatch(cell))


def calendar_of(cells: Iterable[str]) -> Calendar | None:
    """How to count the dates of these cells from all along a column. None if they are of one day.

    If day and month could be either way round, the way is taken in which the days follow one another.
    """
    dated = {date: cell for cell in cells if seconds(cell) >= 0 and (date := _date_in(cell))}
    if len(dated) < 2:
        return None
    calendars = {}
    for form in _DATE_FORMS:
        days = [_day(date, form) for date in dated]
        if not math.isnan(sum(days)):
            calendars[tuple(abs(b - a) for a, b in pairwise(days))] = Calendar(form, days[0])
    likely = [each for steps, each in calendars.items() if len(calendars) == 1 or max(steps) <= 1]
    if not likely:
        raise InputError(
            f"The days between {' and '.join(map(shown, [*dated.values()][:2]))} cannot be counted. "
            "Write the dates as 2030-01-31, or do without the time with --time none."
        )
    return likely[0]


def elapsed(times: Array) -> Array:
    """Seconds from the first reading, of a clock that may turn over at midnight, at one or at the hour."""
    falls = np.flatnonzero(times[1:] < times[:-1] - _HOUR / 2)
    drops, turns = times[falls] - times[falls + 1], np.zeros(len(times))
    is_at_one = abs(drops - 11.75 * _HOUR) <= _HOUR / 4
    turns[falls + 1] = np.where(drops <= _HOUR, _HOUR, np.where(is_at_one, _DAY / 2, _DAY))
    return times - times[:1] + turns.cumsum()


def _date_in(cell: str) -> str:
    """The parts of a cell's date, between spaces."""
    return " ".join(_DATE_PART.findall(_CLOCK.sub(" ", cell)))


@lru_cache(maxsize=1024)
def _day(date: str, form: str) -> float:
    """The number of the day, or NaN if the date has another form. One without a year may be 29 February."""
    if date.isdecimal() and len(date) == 5:  # A spreadsheet's count of days.
        return int(date)
    year = ("", "") if "%y" in form.lower() else ("2000 ", "%Y ")
    try:
        return datetime.strptime(year[0] + date, year[1] + form).toordinal()
    except ValueError:
        return math.nan
