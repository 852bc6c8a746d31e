import numpy as np

from ortolan.learn.auto.blocks import PowerBlock
from ortolan.learn.auto.detector import FrameScores
from ortolan.learn.auto.network import Batch, Network, sigmoid
from tests.learn.test_auto import trained


def test_the_detectors_cut_stays_when_the_envelopes_like_one_is_dropped():
    logits = np.full((60, 3), -7, np.float32)
    logits[10:40, 0] = logits[10, 1] = logits[39, 2] = 7
    scores = FrameScores(0.0, 0.003, logits, sigmoid(logits), np.ones((60, 1), np.float32))
    block = PowerBlock((0, 1), 0, 0.003, np.empty(0), np.empty(0), 1)
    shortlist = scores.shortlist(np.array([[0.021, 0.129]]), block, trained().voices[0].frontend)
    assert np.allclose(shortlist.bounds_s, [[0.03, 0.12]], atol=0.003)


def test_the_network_learns_what_only_the_context_shows():
    rng = np.random.default_rng(0)

    def batch():
        inputs = rng.normal(size=(400, 2)).astype(np.float32)
        targets = np.column_stack([np.roll(inputs[:, 0], lag) > 0 for lag in (0, 3, -8)]).astype(np.float32)
        return Batch(inputs, targets, np.ones_like(targets), np.eye(2, dtype=np.float32)[(inputs[:, 1] > 0) * 1])

    network, test = Network.random(2, 2, rng).trained((batch() for _ in range(150)), 150), batch()
    logits, types = network.logits(test.inputs)
    assert np.all(np.mean((logits > 0) == test.targets, axis=0) > 0.9)
    assert np.mean(types.argmax(axis=1) == test.types.argmax(axis=1)) > 0.95
