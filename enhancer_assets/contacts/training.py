"""The training loop of every network: early stopping, a log line an epoch, and resuming after a crash."""

import logging
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from enhancer_assets.contacts.backend import keras, tf
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.files import replacing
from enhancer_assets.stats import generator

VALIDATION_SHARE = 0.1
Batch = tuple[np.ndarray, ...]
Losses = dict[str, list[float]]  # `training` and `validation`, by epoch
log = logging.getLogger(__name__)


class Schedule(Protocol):
    @property
    def epochs(self) -> int: ...
    @property
    def patience(self) -> int: ...


@dataclass
class _Progress:
    best: list[np.ndarray]
    best_epoch: int = 0
    best_loss: float = np.inf
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)

    @property
    def epoch(self) -> int:
        return len(self.training)


def compiled(function: Callable[..., Any], example: Batch) -> Callable[..., Any]:
    """Traces a function once, for batches of any size."""
    signature = [tf.TensorSpec((None, *part.shape[1:]), part.dtype) for part in example]
    return tf.function(function, input_signature=signature, autograph=False)


def train(
    network: keras.Model,
    optimizer: keras.Optimizer,
    batches: Callable[[np.random.Generator], Iterable[Batch]],
    validation: Callable[[], Iterable[Batch]],
    schedule: Schedule,
    fitting: Fitting,
) -> Losses:
    """Leaves the network with the weights of its best epoch, and returns every epoch's losses.

    `network.loss_of` gives a batch's loss and weight.
    """
    weights = network.trainable_variables
    optimizer.build(weights)
    state = [*network.variables, *optimizer.variables]

    def step(*batch: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss, _ = network.loss_of(*batch, training=True)
        optimizer.apply(tape.gradient(loss, weights, unconnected_gradients="zero"), weights)
        return loss

    example = next(iter(validation()))
    step = compiled(step, example)
    measure = compiled(lambda *batch: network.loss_of(*batch, training=False), example)
    path = fitting.checkpoints and fitting.checkpoints / f"{fitting.name}.npz"
    progress = _resume(path, state) or _Progress(network.get_weights())
    if progress.epoch:
        log.info("%s: resuming after epoch %d", fitting.name, progress.epoch)

    while progress.epoch < schedule.epochs and progress.epoch - progress.best_epoch < schedule.patience:
        losses = [float(step(*batch)) for batch in batches(generator(fitting.seed, "epoch", progress.epoch + 1))]
        measured = np.array([measure(*batch) for batch in validation()])
        loss = float(np.average(measured[:, 0], weights=measured[:, 1] + 1e-9))
        progress.training.append(float(np.mean(losses)))
        progress.validation.append(loss)
        if loss < progress.best_loss:
            progress.best, progress.best_epoch, progress.best_loss = network.get_weights(), progress.epoch, loss
        if path:
            _save(path, state, progress)
        log.info("%s: epoch %d, loss %.4f, validation loss %.4f", fitting.name, progress.epoch, np.mean(losses), loss)
    network.set_weights(progress.best)
    return {"training": progress.training, "validation": progress.validation}


def _save(path: Path, state: list[keras.Variable], progress: _Progress) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        arrays = [*(variable.numpy() for variable in state), *progress.best]
        np.savez(file, [progress.best_epoch, progress.best_loss], [progress.training, progress.validation], *arrays)


def _resume(path: Path | None, state: list[keras.Variable]) -> _Progress | None:
    if not path or not path.exists():
        return None
    try:
        with np.load(path) as saved:
            (best_epoch, best_loss), (training, validation), *arrays = (saved[name] for name in saved.files)
    except (zipfile.BadZipFile, EOFError, ValueError):
        return None  # a damaged checkpoint costs only time
    for variable, value in zip(state, arrays, strict=False):
        variable.assign(value)
    return _Progress(arrays[len(state) :], int(best_epoch), float(best_loss), training.tolist(), validation.tolist())
