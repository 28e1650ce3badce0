"""Keras on TensorFlow, imported quietly, with the layer and the storage that the networks share."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.motifs.convolution import convolve_and_pool, kernel_gradient

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import keras
import tensorflow as tf

tf.get_logger().setLevel("ERROR")
__all__ = ["dump_network", "keras", "load_network", "pooled_response", "tf"]


def plain_pooled_response(codes: tf.Tensor, kernels: tf.Tensor, pool: int) -> tf.Tensor:
    response = tf.nn.conv1d(tf.one_hot(tf.cast(codes, tf.int32), 4), kernels, 1, "VALID")
    return tf.nn.max_pool1d(response, pool, pool, "VALID")


def pooled_response(codes: tf.Tensor, kernels: tf.Tensor, pool: int) -> tf.Tensor:
    """Convolves `(sequences, length)` codes with `(width, 4, filters)` kernels, and max-pools."""
    if tf.config.get_visible_devices("GPU"):
        return plain_pooled_response(codes, kernels, pool)
    width, _, filters = kernels.shape

    @tf.custom_gradient
    def fused(weights: tf.Tensor) -> tuple[tf.Tensor, Any]:
        best, where = tf.numpy_function(
            lambda c, w: convolve_and_pool(c, w, pool), [codes, weights], [tf.float32, tf.int32]
        )

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            found = tf.numpy_function(
                lambda c, at, g: kernel_gradient(c, at, g, width), [codes, where, upstream], tf.float32
            )
            return tf.ensure_shape(found, weights.shape)

        return tf.ensure_shape(best, [None, (codes.shape[1] - width + 1) // pool, filters]), gradient

    return fused(tf.convert_to_tensor(kernels))


def effect_of_spread(response: tf.Tensor, gradient: tf.Tensor) -> np.ndarray:
    """First-order change in the mean log-odds for one standard deviation of `(examples, ..., filters)`."""
    summed = tf.reduce_sum(tf.reshape(gradient, [len(response), -1, response.shape[-1]]), axis=1)
    strongest = tf.reduce_max(tf.reshape(response, [len(response), -1, response.shape[-1]]), axis=1)
    return (tf.reduce_mean(summed, axis=0) * tf.math.reduce_std(strongest, axis=0)).numpy()


def dump_network(network: keras.Model, card: dict[str, Any]) -> ModelFile:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "model.keras"))
        return ModelFile(".keras", path.read_bytes(), card)


def load_network(file: ModelFile) -> keras.Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.keras")).write_bytes(file.archive)
        return keras.saving.load_model(path, compile=False, safe_mode=True)
