"""Scores pairs with each enhancer's share of the work done once.

Its tower, its LSTM input projections, and the LSTM direction that starts in its half do not depend on its
partner. Contacts are local, so a sweep along the chromosome needs only a short memory of that work.
"""

from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from enhancer_assets.contacts.backend import tf
from enhancer_assets.contacts.encontact.pair_network import PairNetwork
from enhancer_assets.contacts.training import compiled
from enhancer_assets.motifs.convolution import in_threads

_BATCH_STEPS = 96 * 98 * 100  # pairs times steps times units at a time; more would leave the processor's cache
_ENHANCERS = 32
_STRETCH_PAIRS = 25_000
_MEMORY_BYTES = 200 << 20

# For some enhancers: the other direction's inputs, their own outputs and last state; then each pair's row of them.
Half = tuple[tf.Tensor, ...]


class _Halves:
    """The work on the enhancers in one role, first or second, with the most recent kept."""

    def __init__(self, network: PairNetwork, codes: np.ndarray, work: Callable[..., Half]) -> None:
        self._work, self._codes = work, codes
        self._room = _MEMORY_BYTES // (network.steps * 5 * network.forwards.units * 4)
        self._kept: OrderedDict[int, tuple[np.ndarray, ...]] = OrderedDict()

    @staticmethod
    def worker(network: PairNetwork, codes: np.ndarray, role: int) -> Callable[..., Half]:
        own, other = (network.forwards, network.backwards)[:: -1 if role else 1]

        def work(batch: tf.Tensor) -> Half:
            steps = network.normalised(network.towers[role](batch))
            hidden, state = own.run(own.project(steps))
            return other.project(steps), hidden, tf.stack(state)

        return compiled(work, (codes,))

    @staticmethod
    def signature(network: PairNetwork) -> tuple[tf.TensorSpec, ...]:
        steps, units = network.steps, network.forwards.units
        shapes = (steps, None, 4 * units), (steps, None, units), (2, None, units)
        return *map(tf.TensorSpec, shapes), tf.TensorSpec([None], tf.int32)

    def of(self, enhancers: np.ndarray, upcoming: np.ndarray) -> tuple[np.ndarray, ...]:
        """The work on the distinct enhancers, then the row of it that each one takes."""
        wanted, rows = np.unique(enhancers, return_inverse=True)
        if any(number not in self._kept for number in wanted):
            # Looking ahead fills the batch: small ones waste the convolution's tables.
            missing = [number for number in dict.fromkeys([*wanted, *upcoming]) if number not in self._kept]
            missing = missing[: max(len(wanted), _ENHANCERS)]
            parts = [part.numpy() for part in self._work(self._codes[missing])]
            self._kept.update(
                (number, tuple(part[:, at].copy() for part in parts)) for at, number in enumerate(missing)
            )
        for number in wanted:
            self._kept.move_to_end(number)
        work = [np.stack(parts, axis=1) for parts in zip(*(self._kept[number] for number in wanted), strict=True)]
        while len(self._kept) > self._room:
            self._kept.popitem(last=False)
        return *work, rows.astype(np.int32)


def score_pairs(network: PairNetwork, codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    @tf.function(autograph=False, input_signature=[_Halves.signature(network)] * 2)
    def finish(one: Half, other: Half) -> tf.Tensor:
        (for_backwards, early, after_first, rows1), (for_forwards, late, after_second, rows2) = one, other
        onwards, _ = network.forwards.run(for_forwards, tuple(tf.unstack(tf.gather(after_first, rows1, axis=1))), rows2)
        back, _ = network.backwards.run(for_backwards, tuple(tf.unstack(tf.gather(after_second, rows2, axis=1))), rows1)
        first_half = tf.concat([tf.gather(early, rows1, axis=1), back], axis=2)
        second_half = tf.concat([onwards, tf.gather(late, rows2, axis=1)], axis=2)
        return network.decide(tf.concat([first_half, second_half], axis=0))

    logits, size = (
        np.zeros(len(first)),
        int(np.clip(_BATCH_STEPS // (network.steps * network.forwards.units), 16, 4096)),
    )
    workers = [_Halves.worker(network, codes, role) for role in (0, 1)]

    def sweep(order: np.ndarray) -> None:
        roles = [(_Halves(network, codes, work), ends) for work, ends in zip(workers, (first, second), strict=True)]
        for at in range(0, len(order), size):
            batch, upcoming = order[at : at + size], order[at + size : at + 12 * size]
            logits[batch] = finish(*(half.of(ends[batch], ends[upcoming]) for half, ends in roles)).numpy()

    # An LSTM's steps are too small to share among cores, so each core takes stretches of its own.
    in_threads(sweep, np.array_split(np.lexsort((second, first)), 1 + len(first) // _STRETCH_PAIRS))
    return expit(logits)
