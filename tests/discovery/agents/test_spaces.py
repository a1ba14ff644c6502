import json

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple, flatdim
from gymnasium.vector.utils import batch_space, iterate

from discovery.agents.spaces import decoder, encoder, is_numeric, space_from_json, space_to_json

SPACES = [
    Discrete(4, start=-1),
    MultiDiscrete([[2, 3], [4, 2]], start=[[0, 1], [2, -3]]),
    MultiBinary([2, 3]),
    Box(np.array([300, 2e-4]), np.array([500, 1e-3]), dtype=np.float64),
    Box(np.array([-np.inf, 0, -0.1], np.float32), np.array([np.inf, np.inf, 0.7], np.float32)),
    Box(0, 255, (2, 2), np.uint8),
    Tuple([Discrete(3), Box(0, 8e-4, (1,))]),
    Dict({"b": Discrete(2), "a": Tuple([MultiBinary([2]), Box(-1, 3, (1,))])}),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_a_space_survives_json(space):
    assert space_from_json(json.loads(json.dumps(space_to_json(space), allow_nan=False))) == space


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_any_outputs_decode_to_actions_that_can_be_encoded(space):
    actions = decoder(space)(3 * np.random.default_rng(0).normal(size=(20, flatdim(space))))
    assert all(map(space.contains, iterate(batch_space(space, 20), actions)))
    features = encoder(space)(actions)
    assert (features.shape, features.dtype) == ((20, flatdim(space)), np.float32)


@pytest.mark.parametrize("space", SPACES[:2], ids=str)
def test_decoding_undoes_one_hot_encoding(space):
    batch = batch_space(space, 20).sample()
    np.testing.assert_equal(decoder(space)(encoder(space)(batch)), batch)


def test_ranges_are_scaled_to_one_and_zero_stays_zero():
    space = Box(np.array([300, -0.5, -np.inf]), np.array([500, 2, np.inf]), dtype=np.float64)
    np.testing.assert_equal(encoder(space)([[300, 0, 7], [500, 2, 0]]), [[-1, 0, 7], [1, 1, 0]])


def test_text_is_not_numeric():
    assert not is_numeric(Tuple([Discrete(2), Text(5)]))
