"""After how many steps an episode has come to repeat itself."""

from collections.abc import Sequence

import numpy as np

from discovery.agents.episodes import CLOSED

ROUNDING = 1e-9  # relative
LONGEST = 10_000  # steps in a period, and in the stretch that must repeat
FEWEST_PERIODS = 4  # in which to tell noise from drift
SCATTER = 3  # times the noise's variance. Over those four periods, a steady drift gives 3.3.


def period_of(rewards: np.ndarray, states: np.ndarray, unit: int) -> int | None:
    """The shortest period with which an episode ends, or None. `states` has a row of readings for each step.

    The rewards must repeat, and each reading too, or differ only by noise. `unit` is a schedule's period,
    and otherwise 1.
    """
    signals, lags = np.column_stack([rewards, states]), []
    for lag in range(unit, min(len(rewards) // 2, LONGEST) + 1, unit):
        if _repeats(rewards, lag, unit):
            if all(_repeats(column, lag, unit) for column in states.T):
                return _shortest_part(signals[-lag:])
            lags.append(lag)
    return _period_under_noise(states[-min(len(states) // 2, LONGEST) :], lags, unit)


def _repeats(signal: np.ndarray, lag: int, unit: int) -> bool:
    """Whether the signal's end is what it was `lag` steps before.

    A schedule's period is known. Any other is not, so a pause or a slow stroke must not pass for a
    standstill: the episode's last quarter must repeat, to within a share of one period's range.
    """
    length = lag if unit > 1 else max(lag, min(len(signal) // 4, LONGEST))
    last, before = signal[-length:], signal[-length - lag : -lag]
    low, high = signal[-lag:].min(), signal[-lag:].max()
    slack = CLOSED * (high - low) + (CLOSED if unit > 1 else ROUNDING) * max(-low, high)
    return bool(np.abs(last - before).sum() <= slack * length)


def _shortest_part(period: np.ndarray) -> int:
    """The steps of one turn, since a schedule may go round its loop more than once."""
    parts = (part for part in range(1, len(period) + 1) if len(period) % part == 0)
    slack = ROUNDING * np.abs(period).max(axis=0)
    return next(part for part in parts if (np.abs(period - np.roll(period, part, axis=0)) <= slack).all())


def _period_under_noise(states: np.ndarray, lags: Sequence[int], unit: int) -> int | None:
    """The first lag at which the readings repeat but for noise, or None.

    The noise is taken to be the least variance between readings one lag apart. Under noise alone, distant
    periods differ no more than that. A drift, or a swing of another period, sets them further apart.
    """
    lags = [lag for lag in lags if FEWEST_PERIODS * lag <= len(states)]
    variances = [np.mean((states[lag:] - states[:-lag]) ** 2, axis=0) / 2 for lag in lags]
    noise = np.min(variances, axis=0, initial=np.inf)
    for lag in lags:
        periods = states[len(states) % lag :].reshape(-1, lag, states.shape[1])
        is_noise = periods.var(axis=0, ddof=1).mean(axis=0) <= SCATTER * noise
        if all(_repeats(column, lag, unit) for column in states.T[~is_noise]):
            return lag
    return None
