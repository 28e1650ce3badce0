"""`multi_instance`: learns from every loop, with sequence, tracks, or both."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from enhancer_assets.contacts import backend
from enhancer_assets.contacts.backend import keras, tf
from enhancer_assets.contacts.fine_mapping import fine_map
from enhancer_assets.contacts.loop_batches import BATCHES_AN_EPOCH, LoopBatches
from enhancer_assets.contacts.model import ContactModel, Examples, Fitting
from enhancer_assets.contacts.multi_instance_network import KERNEL_WIDTH, LoopNetwork
from enhancer_assets.contacts.pairs import Bags
from enhancer_assets.contacts.training import VALIDATION_SHARE, Batch, train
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
_SHARPENING = np.array([1.0, -0.75])  # the weights of activity and log distance in fine-mapping
_CHUNK = 4096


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
        log_distance = np.log((distance + _SHORTEST_DISTANCE) / _TYPICAL_DISTANCE)
        activity = self._activity[first] + self._activity[second] - 4 * bool(self.windows.tracks)
        return np.column_stack([activity, log_distance, self._logged(between) - 1]).astype(np.float32)


@dataclass(frozen=True)
class MultiInstance(ContactModel):
    network: LoopNetwork
    tracks: tuple[str, ...]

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
        train(
            network, optimizer, lambda rng: batches(rng.permutation(trained)), lambda: batches(held), settings, fitting
        )
        return cls(network, tracks)

    def _inputs(self, windows: Windows, sequence: bool = True) -> _Inputs:
        return _Inputs(windows, self.tracks, sequence and self.network.sizes["kernels"] > 0)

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

    def fine_map(self, windows: Windows, bags: Bags, keys: np.ndarray) -> np.ndarray:
        candidates, member = np.unique(bags.key, return_inverse=True)
        ends = windows.index.ends(candidates)
        rule = self._inputs(windows, sequence=False).context(*ends)[:, :2] @ _SHARPENING * bool(self.tracks)
        return fine_map(self._judge(windows, *ends)[1], rule, bags.bag, member, np.searchsorted(candidates, keys))

    def dump(self, card: dict[str, Any]) -> ModelFile:
        return backend.dump_network(self.network, card | {"tracks": self.tracks})

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        return cls(backend.load_network(file), tuple(file.card["tracks"]))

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
