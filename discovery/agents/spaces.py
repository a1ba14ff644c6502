"""Gymnasium spaces as networks see them: observations become features, outputs become actions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple, flatdim
from gymnasium.vector.utils import concatenate, create_empty_array

Encoder = Callable[[Any], np.ndarray]
Decoder = Callable[[np.ndarray], Any]


def leaves(space: Space) -> list[Space]:
    if isinstance(space, Tuple | Dict):
        return [leaf for key in keys_of(space) for leaf in leaves(space[key])]
    return [space]


def stacked(space: Space, items: list[Any]) -> Any:
    """Members of a space as one batch."""
    if isinstance(space, Box | Discrete):  # Gymnasium's general way is ten times as slow.
        return np.array(items, space.dtype).reshape(len(items), *(space.shape or ()))
    empty: Any = create_empty_array(space, len(items))
    return concatenate(space, items, empty)


def is_numeric(space: Space) -> bool:
    """Whether a network can read or write the space: it is numbers of a fixed count."""
    kinds = Box | Discrete | MultiDiscrete | MultiBinary
    return all(isinstance(leaf, kinds) for leaf in leaves(space))


def encoder(space: Space) -> Encoder:
    """A batch of observations -> float32 features of shape (batch, flatdim(space)).

    Categories become one-hot, and bounded numbers are scaled into [-1, 1].
    """
    if isinstance(space, Tuple | Dict):
        parts = {key: encoder(space[key]) for key in keys_of(space)}
        return lambda batch: np.hstack([part(batch[key]) for key, part in parts.items()])
    if isinstance(space, Discrete | MultiDiscrete):
        return _one_hot(space)
    centre, radius = scaling(space) if isinstance(space, Box) else (np.zeros(1), np.ones(1))
    return lambda batch: ((_rows(batch) - centre) / radius).astype(np.float32)


def scaling(space: Box) -> tuple[np.ndarray, np.ndarray]:
    """Flat centre and radius. Zero stays zero in a range that holds it: pictures stay sparse."""
    low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
    # Some environments write "unbounded" as the largest float32.
    bounded = (np.maximum(-low, high) < np.finfo(np.float32).max) & (low < high)
    low, high = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
    centre = np.where(low * high > 0, (low + high) / 2, 0.0)
    return centre, np.maximum(high - centre, centre - low)


def decoder(space: Space) -> Decoder:
    """Outputs of shape (batch, flatdim(space)) -> a batch of actions.

    A category is the largest of its outputs. A bounded number runs from its lower limit at
    output -1 to its upper limit at +1, and stays there beyond.
    """
    if isinstance(space, Tuple | Dict):
        return _composite_decoder(space)
    if isinstance(space, Discrete):
        return lambda outputs: (outputs.argmax(axis=1) + space.start).astype(space.dtype)
    if isinstance(space, MultiDiscrete):
        return _largest(space)
    if isinstance(space, Box):
        return _stretch(space)
    return lambda outputs: _shaped(outputs > 0, space)


def space_to_json(space: Space) -> dict[str, Any]:
    """Bounds are text, because JSON has no infinity."""
    match space:
        case Tuple():
            return {"tuple": [space_to_json(part) for part in space]}
        case Dict():
            return {"dict": [[key, space_to_json(part)] for key, part in space.items()]}
        case Discrete():
            return {"count": int(space.n), "start": int(space.start)}
        case MultiDiscrete():
            return {"counts": space.nvec.tolist(), "start": space.start.tolist()}
        case Box():
            low, high = space.low.astype(str).tolist(), space.high.astype(str).tolist()
            return {"low": low, "high": high, "dtype": str(space.dtype)}
    return {"bits": space.shape}


def space_from_json(description: dict[str, Any]) -> Space:
    match description:
        case {"tuple": parts}:
            return Tuple([space_from_json(part) for part in parts])
        case {"dict": parts}:
            return Dict([(key, space_from_json(part)) for key, part in parts])
        case {"count": count, "start": start}:
            return Discrete(count, start=start)
        case {"counts": counts, "start": start}:
            return MultiDiscrete(counts, start=start)
        case {"low": low, "high": high, "dtype": dtype}:
            return Box(np.array(low).astype(dtype), np.array(high).astype(dtype), dtype=dtype)
    return MultiBinary(description["bits"])


def keys_of(space: Tuple | Dict) -> list[Any]:
    """What indexes the parts of a composite space, and of its members."""
    return list(space.keys() if isinstance(space, Dict) else range(len(space)))


def _rows(batch: Any) -> np.ndarray:
    return np.asarray(batch).reshape(len(batch), -1)


def _shaped(rows: np.ndarray, space: Space) -> np.ndarray:
    return rows.astype(space.dtype).reshape(len(rows), *(space.shape or ()))


def _counts(space: Discrete | MultiDiscrete) -> np.ndarray:
    return np.ravel(space.n if isinstance(space, Discrete) else space.nvec).astype(np.int64)


def _one_hot(space: Discrete | MultiDiscrete) -> Encoder:
    counts = _counts(space)
    offsets, width = np.cumsum(counts) - counts - np.ravel(space.start), counts.sum()

    def encode(batch: Any) -> np.ndarray:
        features = np.zeros((len(batch), width), np.float32)
        np.put_along_axis(features, _rows(batch) + offsets, 1.0, axis=1)
        return features

    return encode


def _blocks(sizes: Any) -> list[slice]:
    return [slice(stop - size, stop) for size, stop in zip(sizes, np.cumsum(sizes), strict=True)]


def _largest(space: MultiDiscrete) -> Decoder:
    blocks, start = _blocks(_counts(space)), np.ravel(space.start)
    return lambda outputs: _shaped(
        np.column_stack([outputs[:, block].argmax(axis=1) for block in blocks]) + start, space
    )


def _stretch(space: Box) -> Decoder:
    low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
    bounded = np.isfinite(low) & np.isfinite(high)
    left, right = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
    centre, radius = (left + right) / 2, (right - left) / 2
    return lambda outputs: _shaped((centre + radius * outputs).clip(low, high), space)


def _composite_decoder(space: Tuple | Dict) -> Decoder:
    keys = keys_of(space)
    blocks = _blocks([flatdim(space[key]) for key in keys])
    parts = [(key, decoder(space[key]), block) for key, block in zip(keys, blocks, strict=True)]

    def decode(outputs: np.ndarray) -> Any:
        actions = {key: part(outputs[:, block]) for key, part, block in parts}
        return actions if isinstance(space, Dict) else tuple(actions.values())

    return decode
