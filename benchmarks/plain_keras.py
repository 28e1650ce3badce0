"""EnContact in stock Keras layers: the baseline for speed, and the reference that the fast scorer is tested on."""

import numpy as np

from enhancer_assets.contacts.backend import keras
from enhancer_assets.genome.sequence import one_hot


def plain_copy(network):
    """The same weights in a model that takes two one-hot sequences, and does all its work pair by pair."""
    layers, sizes = keras.layers, network.sizes
    inputs, pooled = [keras.Input((2000, 4)) for _ in range(2)], []
    for given, tower in zip(inputs, network.towers, strict=True):
        convolution = layers.Conv1D(sizes["filters"], sizes["width"], activation="relu")
        pooled.append(layers.MaxPooling1D(sizes["pool"])(convolution(given)))
        convolution.set_weights(tower.get_weights())
    norm, lstm = (layers.BatchNormalization(), layers.Bidirectional(layers.LSTM(sizes["units"], return_sequences=True)))
    hidden = lstm(layers.Dropout(sizes["dropout"])(norm(layers.Concatenate(axis=1)(pooled))))
    norm.set_weights(network.merge.get_weights())
    lstm.set_weights(network.forwards.get_weights() + network.backwards.get_weights())
    if network.attention:
        query = layers.Dense(1, use_bias=False)
        weight = keras.ops.softmax(query(keras.ops.tanh(hidden)), axis=1)
        query.set_weights([network.query.numpy()])
        summary = keras.ops.tanh(keras.ops.sum(hidden * weight, axis=1))
    else:
        summary = layers.Flatten()(hidden)
    head = keras.models.clone_model(network.head)
    head.set_weights(network.head.get_weights())
    return keras.Model(inputs, keras.ops.sigmoid(head(summary)))


def plain_probabilities(model, codes, first, second):
    return np.ravel(model.predict([one_hot(codes[first]), one_hot(codes[second])], batch_size=50, verbose=0))
