"""Scores pairs with each enhancer's share of the work done once.

Its tower, its LSTM input projections, and the LSTM direction that starts in its half do not depend on its
partner. Contacts are local, so a sweep along the chromosome needs only a short memory of that work.
"""

from collections import OrderedDict

import numpy as np
from scipy.special import expit

from enhancer_assets.contacts.backend import tf
from enhancer_assets.contacts.encontact_network import PairNetwork
from enhancer_assets.contacts.training import compiled

_BATCH_STEPS = 256 * 98 * 100  # pairs times steps times units at a time
_MEMORY_BYTES = 400 << 20


class _Halves:
    """The work on the enhancers in one role, first or second, with the most recent kept."""

    def __init__(self, network: PairNetwork, codes: np.ndarray, role: int) -> None:
        own, other = (network.forwards, network.backwards)[:: -1 if role else 1]

        def work(batch: tf.Tensor) -> tuple[tf.Tensor, ...]:
            steps = network.normalised(network.towers[role](batch))
            hidden, state = own.run(own.project(steps))
            return tf.transpose(other.project(steps), [1, 0, 2]), tf.transpose(hidden, [1, 0, 2]), *state

        self._work, self._codes = compiled(work, (codes,)), codes
        self._room = _MEMORY_BYTES // (network.steps * 5 * own.units * 4)
        self._kept: OrderedDict[int, tuple[np.ndarray, ...]] = OrderedDict()

    def of(self, enhancers: np.ndarray, upcoming: np.ndarray) -> tuple[np.ndarray, ...]:
        """The work on the distinct enhancers, then the row of it that each one takes."""
        wanted, rows = np.unique(enhancers, return_inverse=True)
        if any(number not in self._kept for number in wanted):
            # Looking ahead fills the batch: small ones waste the convolution's tables.
            missing = [number for number in dict.fromkeys([*wanted, *upcoming]) if number not in self._kept]
            missing = missing[: max(len(wanted), 64)]
            parts = [part.numpy() for part in self._work(self._codes[missing])]
            self._kept.update((number, tuple(part[at].copy() for part in parts)) for at, number in enumerate(missing))
        for number in wanted:
            self._kept.move_to_end(number)
        work = [np.stack(parts) for parts in zip(*(self._kept[number] for number in wanted), strict=True)]
        while len(self._kept) > self._room:
            self._kept.popitem(last=False)
        return *work, rows.astype(np.int32)


def score_pairs(network: PairNetwork, codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    def finish(*halves: tf.Tensor) -> tf.Tensor:
        (for_backwards, early, *after_first, rows1), (for_forwards, late, *after_second, rows2) = (
            halves[:5],
            halves[5:],
        )

        def by_step(work: tf.Tensor) -> tf.Tensor:
            return tf.transpose(work, [1, 0, 2])

        def taken(state: list[tf.Tensor], rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return tf.gather(state[0], rows), tf.gather(state[1], rows)

        onwards, _ = network.forwards.run(by_step(for_forwards), taken(after_first, rows1), rows2)
        back, _ = network.backwards.run(by_step(for_backwards), taken(after_second, rows2), rows1)
        first_half = tf.concat([tf.gather(by_step(early), rows1, axis=1), back], axis=2)
        second_half = tf.concat([onwards, tf.gather(by_step(late), rows2, axis=1)], axis=2)
        return network.decide(tf.concat([first_half, second_half], axis=0))

    order, logits = np.lexsort((second, first)), np.zeros(len(first))
    size = int(np.clip(_BATCH_STEPS // (network.steps * network.forwards.units), 16, 4096))
    roles, finisher = ([(_Halves(network, codes, role), ends) for role, ends in enumerate((first, second))], None)
    for at in range(0, len(order), size):
        batch, upcoming = order[at : at + size], order[at + size : at + 6 * size]
        halves = tuple(part for half, ends in roles for part in half.of(ends[batch], ends[upcoming]))
        finisher = finisher or compiled(finish, halves)
        logits[batch] = finisher(*halves).numpy()
    return expit(logits)
