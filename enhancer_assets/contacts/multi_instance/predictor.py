"""`multi_instance`: learns from every loop, with sequence, tracks, or both."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit

from enhancer_assets.contacts import backend
from enhancer_assets.contacts.backend import keras, tf
from enhancer_assets.contacts.interface import ContactModel, Examples, Fitting
from enhancer_assets.contacts.multi_instance.batches import (
    BATCHES_AN_EPOCH,
    LoopBatches,
    sample_unlooped,
    trainable_members,
)
from enhancer_assets.contacts.multi_instance.loop_evidence import Anchoring, LoopRates
from enhancer_assets.contacts.multi_instance.loop_network import KERNEL_WIDTH, LoopNetwork
from enhancer_assets.contacts.pairs import Bags
from enhancer_assets.contacts.training import VALIDATION_SHARE, Batch, Losses, train
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.sequence import composition
from enhancer_assets.motifs.library import starting_kernels
from enhancer_assets.stats import generator
from enhancer_assets.study import MultiInstanceSettings, Recipe

_FLOOR = 0.1  # of a track's typical signal; below it the log scale turns linear
_TYPICAL_DISTANCE, _SHORTEST_DISTANCE = 200_000, 5_000
_MOTIF_PENALTY = 0.3
_LOOP_TASK_WEIGHT = 0.25
_WEIGHT_DECAY = 0.05
# Wide anchors hide from training which enhancer within them is at work, so a candidate's score adds these to the
# network's prior. They were chosen on held-out HiChIP loops and on Hi-C loops.
_ANCHORING_WEIGHT, _LOG_DISTANCE_WEIGHT, _ACTIVITY_SCALES = 0.75, -0.75, (2_000, 5_000)
_MEMBERS_TO_FIT = 300_000
_CHUNK = 4096


def _log_distance(distance: np.ndarray) -> np.ndarray:
    return np.log((distance + _SHORTEST_DISTANCE) / _TYPICAL_DISTANCE)


class _Inputs:
    """The network's inputs for a set of windows."""

    def __init__(self, windows: Windows, tracks: tuple[str, ...], reads_sequence: bool) -> None:
        self.windows = windows = windows.with_tracks(tracks)
        count = windows.index.count
        self.codes = windows.sequence if reads_sequence else np.zeros((count, 0), np.uint8)
        logged = self._logged(windows.means.transpose(0, 2, 1))
        parts = [logged.reshape(count, -1)]
        if reads_sequence:
            chunks = np.array_split(self.codes, -(-count // _CHUNK))
            parts += [
                np.concatenate([composition(chunk[:, span]) for chunk in chunks])
                for span in (slice(None), slice(750, 1250))
            ]
        self.features = np.concatenate(parts, axis=1, dtype=np.float32)
        self._activity = logged[:, 1].sum(axis=1) / max(len(tracks), 1)

    def _logged(self, signal: np.ndarray) -> np.ndarray:
        return np.log1p(signal.clip(0) / (_FLOOR * self.windows.typical))

    def context(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Activity, log distance, and each track's mean between the two."""
        distance = np.abs(self.windows.index.middle[second] - self.windows.index.middle[first]) + 1.0
        between = np.abs(self.windows.running_sum[second] - self.windows.running_sum[first]) / distance[:, None]
        activity = self._activity[first] + self._activity[second] - 4 * bool(self.windows.tracks)
        return np.column_stack([activity, _log_distance(distance), self._logged(between) - 1]).astype(np.float32)


@dataclass(frozen=True)
class MultiInstance(ContactModel):
    network: LoopNetwork
    tracks: tuple[str, ...]
    rates: LoopRates = field(default_factory=LoopRates)
    losses: Losses | None = None

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, fitting: Fitting) -> Self:
        settings, used = (MultiInstanceSettings(**recipe.settings), examples.windows.available & set(recipe.inputs))
        tracks = examples.windows.tracks if "tracks" in used else ()
        inputs = _Inputs(examples.windows, tracks, "sequence" in used)
        rng = generator(fitting.seed, "loops")
        loops = LoopBatches(examples, rng)
        keras.utils.set_random_seed(fitting.seed)
        network = LoopNetwork(
            inputs.features.shape[1], 2 + len(tracks), settings.kernels * ("sequence" in used), settings.hidden
        )
        _start(network, inputs, loops, rng.permutation(np.flatnonzero(examples.usable))[:_CHUNK])

        held, trained = np.split(
            rng.permutation(loops.stretches), [max(1, round(VALIDATION_SHARE * len(loops.stretches)))]
        )
        per_pass = -(-len(trained) // loops.stretches_a_batch)
        evidence = loops.bag_count + loops.labelled_count
        shares = np.array(
            [
                per_pass / loops.labelled_count,
                per_pass * _LOOP_TASK_WEIGHT / max(loops.bag_count, 1),
                _MOTIF_PENALTY / np.sqrt(evidence),
            ],
            np.float32,
        )

        def batches(stretches: np.ndarray) -> Iterator[Batch]:
            for batch in loops.over(stretches):
                context = inputs.context(batch.enhancers[batch.first], batch.enhancers[batch.second])
                seen = inputs.features[batch.enhancers], inputs.codes[batch.enhancers]
                yield (
                    *seen,
                    batch.first,
                    batch.second,
                    context,
                    batch.label.astype(np.float32),
                    batch.bag,
                    batch.stands_for.astype(np.float32),
                    shares,
                )

        rate = keras.optimizers.schedules.CosineDecay(
            settings.learning_rate, settings.epochs * min(per_pass, BATCHES_AN_EPOCH), alpha=0.05
        )
        optimizer = keras.optimizers.AdamW(rate, weight_decay=_WEIGHT_DECAY, global_clipnorm=5.0)
        optimizer.exclude_from_weight_decay([network.rule])
        losses = train(
            network, optimizer, lambda rng: batches(rng.permutation(trained)), lambda: batches(held), settings, fitting
        )
        return cls(network, tracks, losses=losses)

    def _inputs(self, windows: Windows) -> _Inputs:
        return _Inputs(windows, self.tracks, self.network.sizes["kernels"] > 0)

    def _judge(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """`(2, pairs)` log-odds and priors, with each window encoded once."""
        if not len(first):
            return np.zeros((2, 0))
        inputs, network = self._inputs(windows), self.network
        used, rows = np.unique([first, second], return_inverse=True)
        chunks = np.array_split(used, -(-len(used) // _CHUNK))
        encoded = tf.concat(
            [network.encode(inputs.features[at], network.responses(inputs.codes[at])) for at in chunks], axis=0
        )
        batches = np.array_split(np.arange(len(first)), -(-len(first) // (32 * _CHUNK)))
        judged = [
            network.judge(encoded, rows[0, at], rows[1, at], inputs.context(first[at], second[at])) for at in batches
        ]
        return np.concatenate(judged, axis=1, dtype=float)

    def predict(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return expit(self._judge(windows, first, second)[0])

    def predict_with_prior(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return expit(self._judge(windows, first, second))

    def _scores(self, windows: Windows, keys: np.ndarray, anchoring: np.ndarray) -> np.ndarray:
        first, second = windows.index.ends(keys)
        own = windows.with_tracks(self.tracks)
        level = np.sum([own.log_activity(scale) for scale in _ACTIVITY_SCALES], axis=0) / max(len(self.tracks), 1)
        rule = level[first] + level[second] + _LOG_DISTANCE_WEIGHT * _log_distance(windows.index.distance(keys))
        return self._judge(windows, first, second)[1] + _ANCHORING_WEIGHT * anchoring + rule * bool(self.tracks)

    def fitted_to_loops(self, examples: Examples, loops: pl.DataFrame, seed: int) -> Self:
        windows, bags, rng = examples.windows, examples.bags, generator(seed, "rates")
        anchoring, kept = Anchoring.of(windows.index, loops, bags), trainable_members(examples)
        unlooped, stands_for = sample_unlooped(examples, bags.key[kept], rng)
        share = min(_MEMBERS_TO_FIT / max(kept.sum(), 1), 1)
        kept &= (rng.random(len(bags.is_single)) < share)[bags.bag]
        scores = self._scores(
            windows,
            np.concatenate([bags.key[kept], unlooped]),
            np.concatenate([anchoring.of_candidate[anchoring.member[kept]], anchoring.of_unlooped(unlooped)]),
        )
        inside, outside = np.split(scores, [kept.sum()])
        pairless = float((bags.of_loop < 0).mean())
        return replace(self, rates=LoopRates.fit(inside, bags.bag[kept], outside, share * stands_for, pairless))

    def candidate_probabilities(
        self, windows: Windows, loops: pl.DataFrame, bags: Bags, keys: np.ndarray
    ) -> np.ndarray:
        anchoring = Anchoring.of(windows.index, loops, bags)
        scores = self._scores(windows, anchoring.candidates, anchoring.of_candidate)
        return self.rates.probability(scores, bags.bag, anchoring.member)[np.searchsorted(anchoring.candidates, keys)]

    def dump(self, card: dict[str, Any]) -> ModelFile:
        learned = {"tracks": self.tracks, "rates": asdict(self.rates), "losses": self.losses}
        return backend.dump_network(self.network, card | learned)

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        rates = LoopRates(**file.card.get("rates", {}))  # release 0.1.0 stored none
        return cls(backend.load_network(file), tuple(file.card["tracks"]), rates, file.card.get("losses"))

    def kernels(self) -> np.ndarray | None:
        return self.network.kernel.numpy() if self.network.sizes["kernels"] else None

    def kernel_effects(self, windows: Windows, keys: np.ndarray) -> np.ndarray:
        inputs, (first, second) = self._inputs(windows), windows.index.ends(keys[:_CHUNK])
        both, rows = np.concatenate([first, second]), np.arange(len(first))
        responses = self.network.responses(inputs.codes[both])
        with tf.GradientTape() as tape:
            tape.watch(responses)
            encoded = self.network.encode(inputs.features[both], responses)
            _, prior = self.network.judge(encoded, rows, rows + len(rows), inputs.context(first, second))
        return backend.effect_of_spread(responses, tape.gradient(prior, responses))


def _start(network: LoopNetwork, inputs: _Inputs, loops: LoopBatches, sample: np.ndarray) -> None:
    """JASPAR kernels, standardised inputs, and a base rate that expects as many contacts as loops."""
    if network.sizes["kernels"]:
        network.kernel.assign(starting_kernels(network.sizes["kernels"], KERNEL_WIDTH))
    seen = np.concatenate([inputs.features[sample], network.responses(inputs.codes[sample])], axis=1)
    network.centre.assign(seen.mean(axis=0))
    network.spread.assign(seen.std(axis=0) + 1e-3)
    keys, weight = loops.all_pairs
    rule = network.rule.numpy()
    if len(keys):
        expected = weight @ np.exp(inputs.context(*inputs.windows.index.ends(keys))[:, :2] @ rule[:2])
        network.rule.assign([*rule[:2], np.log(loops.bag_count / expected)])
