"""Arrays with a row for each state, which grow as states are met."""

import numpy as np


def grown(table: np.ndarray, rows: int, blank: int = 0) -> np.ndarray:
    """The table with so many rows. The new ones are filled with `blank`."""
    larger = np.zeros((rows, *table.shape[1:]), table.dtype)  # Zeros take no memory until they are written.
    larger[: len(table)] = table
    if blank:
        larger[len(table) :] = blank
    return larger
