"""EnContact and SPEID: networks on the sequences of both enhancers, trained on 1v1 pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from enhancer_assets.contacts import backend
from enhancer_assets.contacts.backend import keras, tf
from enhancer_assets.contacts.encontact.fast_scoring import score_pairs
from enhancer_assets.contacts.encontact.pair_network import PairNetwork
from enhancer_assets.contacts.interface import ContactModel, Examples, Fitting
from enhancer_assets.contacts.training import VALIDATION_SHARE, Batch, Losses, train
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.motifs.library import starting_kernels
from enhancer_assets.stats import generator
from enhancer_assets.study import EnContactSettings, Recipe

_EFFECT_PAIRS = 256
_MOST_JASPAR_KERNELS = 512


@dataclass(frozen=True)
class EnContact(ContactModel):
    network: PairNetwork
    losses: Losses | None = None

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, fitting: Fitting) -> Self:
        settings, codes = EnContactSettings(**recipe.settings), examples.windows.sequence
        keras.utils.set_random_seed(fitting.seed)
        network = PairNetwork(recipe.settings, attention=recipe.model == "encontact")
        if recipe.model == "speid" or settings.start == "jaspar":
            known = starting_kernels(min(settings.filters, _MOST_JASPAR_KERNELS), settings.width)
            for tower in network.towers:
                tower.kernel.assign(np.concatenate([known, tower.kernel.numpy()[:, :, known.shape[2] :]], axis=2))

        first, second = examples.windows.index.ends(examples.keys)
        shuffled = generator(fitting.seed, "validation").permutation(len(first))
        held, trained = np.split(shuffled, [max(2, round(VALIDATION_SHARE * len(first)))])

        def batches(rows: np.ndarray) -> Iterator[Batch]:
            for batch in np.array_split(rows, -(-len(rows) // settings.batch)):
                yield codes[first[batch]], codes[second[batch]], examples.label[batch].astype(np.float32)

        optimizer = keras.optimizers.Adam(settings.learning_rate)
        losses = train(
            network, optimizer, lambda rng: batches(rng.permutation(trained)), lambda: batches(held), settings, fitting
        )
        return cls(network, losses)

    def predict(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return score_pairs(self.network, windows.sequence, first, second)

    def dump(self, card: dict[str, Any]) -> ModelFile:
        return backend.dump_network(self.network, card | {"losses": self.losses})

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        return cls(backend.load_network(file), file.card.get("losses"))

    def kernels(self) -> np.ndarray:
        return np.concatenate([tower.kernel.numpy() for tower in self.network.towers], axis=2)

    def kernel_effects(self, windows: Windows, keys: np.ndarray) -> np.ndarray:
        ends = windows.index.ends(keys[:_EFFECT_PAIRS])
        pooled = [tower(windows.sequence[end]) for tower, end in zip(self.network.towers, ends, strict=True)]
        with tf.GradientTape() as tape:
            tape.watch(pooled)
            logits = self.network.from_towers(*pooled)
        return np.concatenate(list(map(backend.effect_of_spread, pooled, tape.gradient(logits, pooled))))
