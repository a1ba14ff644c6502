"""Random schedules, and random changes to one. A schedule has a row of outputs for each of its steps."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
from gymnasium.spaces import Box, Space, flatdim

from discovery.agents.spaces import decoder, encoder, leaves

LEVEL_SPREAD = 1.5  # so that half of all new levels lie at a limit, where the best controls mostly do
# A change is the first possible kind whose number is above a uniform draw. Past them all, levels are nudged.
REPEAT, DELETE, CUT, NEW_CHOICES, NEW_ROWS = 0.15, 0.3, 0.33, 0.45, 0.85
MOST_CHANGED = 5  # steps in a row, drawn log-uniformly up to this
NUDGES = (-1, 0.3)  # the range of a nudge's size, in powers of ten


class Editor:
    """A row holds discrete choices, such as a bath, and continuous levels, such as a frequency.

    A leg is a run of steps with the same choices.
    """

    def __init__(self, space: Space, longest: int, random: np.random.Generator) -> None:
        self.longest, self.random, self.decode, self.encode = longest, random, decoder(space), encoder(space)
        limits = np.concatenate([_limits(leaf) for leaf in leaves(space)])
        self.is_level = limits > 0
        self.limits = np.where(self.is_level, limits, np.inf)

    def fresh(self) -> np.ndarray:
        """A few legs, each at one level."""
        legs = int(self.random.integers(2, 7))
        lengths = self.random.integers(1, self.random.integers(2, max(3, self.longest // 6 + 1)), legs)
        return np.repeat(self._rows(legs), lengths, axis=0)[: self.longest]

    def changed(self, schedule: np.ndarray) -> np.ndarray:
        """A copy with one change to a few steps in a row, as often as not beside the start of a leg."""
        random, period, starts = self.random, len(schedule), np.flatnonzero(self._starts(schedule))
        at = random.integers(period)
        if len(starts) and random.random() < 0.5:
            at = (starts[random.integers(len(starts))] + random.integers(-2, 2)) % period
        steps = (at + np.arange(min(int(MOST_CHANGED ** random.random()), period))) % period
        kind = random.random()
        if kind < REPEAT and period < self.longest:
            return np.insert(schedule, at, schedule[at], axis=0)
        if kind < DELETE and period > 1:
            return np.delete(schedule, at, axis=0)
        if kind < CUT and period > 2:
            return np.roll(schedule, -at, axis=0)[: random.integers(2, period)]
        copy, rows = schedule.copy(), self._rows(len(steps))
        if kind < NEW_ROWS or not self.is_level.any():
            copy[steps] = np.where(self.is_level, copy[steps] if kind < NEW_CHOICES else rows, rows[0])
        else:
            direction = self.is_level * random.normal(size=len(self.limits))
            copy[steps] += direction * 10 ** random.uniform(*NUDGES)
        return copy.clip(-self.limits, self.limits)

    def niche(self, schedule: np.ndarray) -> Hashable:
        """How many steps each choice takes, and in how many legs."""
        choices = list(map(bytes, schedule[:, ~self.is_level]))
        legs = Counter(choice for step, choice in enumerate(choices) if choice != choices[step - 1])
        return frozenset((choice, steps, legs[choice]) for choice, steps in Counter(choices).items())

    def adjustable(self, schedule: np.ndarray) -> np.ndarray:
        """Which entries a polish may change: all levels, except those amid a leg's steps at one limit."""
        before, after = (np.roll(schedule, shift, axis=0) for shift in (1, -1))
        starts = self._starts(schedule)
        inside = (schedule == before) & (schedule == after) & ~(starts | np.roll(starts, -1))[:, None]
        return self.is_level & ~(inside & (np.abs(schedule) == self.limits))

    def _starts(self, schedule: np.ndarray) -> np.ndarray:
        """Whether each step begins a leg."""
        choices = schedule[:, ~self.is_level]
        return (choices != choices[np.arange(-1, len(choices) - 1)]).any(axis=1)

    def _rows(self, count: int) -> np.ndarray:
        """Random rows, in which equal choices have equal outputs."""
        outputs = self.random.normal(0, LEVEL_SPREAD, (count, len(self.limits)))
        return np.where(
            self.is_level, outputs.clip(-self.limits, self.limits), self.encode(self.decode(outputs))
        )


def _limits(leaf: Space) -> np.ndarray:
    """For each output: 0 for a choice's, and for a level's the size beyond which it has no more effect."""
    if not isinstance(leaf, Box):
        return np.zeros(flatdim(leaf))
    return np.where(leaf.bounded_below & leaf.bounded_above, 1.0, np.inf).ravel()
