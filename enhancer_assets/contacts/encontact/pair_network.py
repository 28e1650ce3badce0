"""EnContact's network, and SPEID's, in parts that training and scoring share."""

from typing import Any

from enhancer_assets.contacts.backend import keras, pooled_response, tf
from enhancer_assets.formats.bed import ENHANCER_WIDTH

State = tuple[tf.Tensor, tf.Tensor]  # an LSTM's output and its memory


class Tower(keras.Layer):
    """Convolution, ReLU and max-pooling."""

    def __init__(self, width: int, filters: int, pool: int, name: str) -> None:
        super().__init__(name=name)
        self.pool = pool
        self.kernel = self.add_weight((width, 4, filters), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((filters,), "zeros", name="bias")

    def call(self, codes: tf.Tensor) -> tf.Tensor:
        # Pooling commutes with the bias and the ReLU, and leaves them less to do.
        return tf.nn.relu(pooled_response(codes, self.kernel, self.pool) + self.bias)


class Direction(keras.Layer):
    """One direction of an LSTM, with Keras's gate order, whose inputs are projected beforehand."""

    def __init__(self, inputs: int, units: int, backwards: bool, name: str) -> None:
        super().__init__(name=name)
        self.units, self.backwards = units, backwards
        self.kernel = self.add_weight((inputs, 4 * units), "glorot_uniform", name="kernel")
        self.recurrent = self.add_weight((units, 4 * units), "orthogonal", name="recurrent")
        remember = [0.0] * units + [1.0] * units + [0.0] * 2 * units
        self.bias = self.add_weight((4 * units,), keras.initializers.Constant(remember), name="bias")

    def project(self, steps: tf.Tensor) -> tf.Tensor:
        """`(steps, batch, inputs)` to `(steps, batch, 4 * units)`."""
        flat = tf.matmul(tf.reshape(steps, [-1, steps.shape[-1]]), self.kernel) + self.bias
        return tf.reshape(flat, [steps.shape[0], -1, 4 * self.units])

    def run(
        self, projected: tf.Tensor, state: State | None = None, rows: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, State]:
        """Every step's output and the last state. `rows` says which projected input each example takes."""
        recurrent = tf.convert_to_tensor(self.recurrent)

        def advance(previous: State, given: tf.Tensor) -> State:
            gates = (given if rows is None else tf.gather(given, rows)) + tf.matmul(previous[0], recurrent)
            write, keep, value, show = tf.split(gates, 4, axis=1)
            memory = tf.sigmoid(keep) * previous[1] + tf.sigmoid(write) * tf.tanh(value)
            return tf.sigmoid(show) * tf.tanh(memory), memory

        start = state or (tf.zeros_like(projected[0, :, : self.units]),) * 2
        outputs, memories = tf.scan(advance, projected, start, reverse=self.backwards, parallel_iterations=1)
        last = 0 if self.backwards else -1
        return outputs, (outputs[last], memories[last])


@keras.saving.register_keras_serializable("enhancer_assets")
class PairNetwork(keras.Model):
    """Two towers, a bidirectional LSTM over both, then attention (EnContact) or flattening (SPEID)."""

    def __init__(self, sizes: dict[str, Any], attention: bool, **options: Any) -> None:
        super().__init__(**options)
        self.sizes, self.attention = sizes, attention
        width, filters, pool, units = (sizes[name] for name in ("width", "filters", "pool", "units"))
        self.steps = (ENHANCER_WIDTH - width + 1) // pool
        self.towers = [Tower(width, filters, pool, f"tower{number}") for number in (1, 2)]
        self.merge = keras.Sequential([keras.Input((filters,)), self._norm(), keras.layers.Dropout(sizes["dropout"])])
        self.forwards, self.backwards = (Direction(filters, units, back, f"lstm{back:d}") for back in (False, True))
        if attention:
            self.query = self.add_weight((2 * units, 1), "glorot_uniform", name="query")
        self.head = keras.Sequential(
            [
                keras.Input((2 * units * (1 if attention else 2 * self.steps),)),
                self._norm(),
                keras.layers.Dropout(sizes["dropout"]),
                keras.layers.Dense(sizes["dense"]),
                self._norm(),
                keras.layers.ReLU(),
                keras.layers.Dropout(sizes["dropout"]),
                keras.layers.Dense(1),
            ]
        )
        self.built = True

    @staticmethod
    def _norm() -> keras.Layer:
        # Keras's default momentum needs more batches than a small study has in all its epochs.
        return keras.layers.BatchNormalization(momentum=0.9)

    def get_config(self) -> dict[str, Any]:
        return {"sizes": dict(self.sizes), "attention": self.attention}

    def normalised(self, pooled: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Towers' `(batch, steps, filters)` output as the LSTM's `(steps, batch, filters)` input."""
        _, steps, filters = pooled.shape
        # Moving whole rows is several times faster than `tf.transpose`.
        by_step = tf.reshape(tf.range(steps)[:, None] + steps * tf.range(tf.shape(pooled)[0]), [-1])
        flat = tf.gather(tf.reshape(pooled, [-1, filters]), by_step)
        return tf.reshape(self.merge(flat, training=training), [steps, -1, filters])

    def decide(self, hidden: tf.Tensor, training: bool = False) -> tf.Tensor:
        """The LSTM's `(steps, batch, 2 * units)` output as log-odds."""
        steps, _, width = hidden.shape
        if self.attention:
            relevance = tf.matmul(tf.reshape(tf.tanh(hidden), [-1, width]), self.query)
            weight = tf.nn.softmax(tf.reshape(relevance, [steps, -1]), axis=0)
            summary = tf.tanh(tf.reduce_sum(hidden * weight[:, :, None], axis=0))
        else:
            summary = tf.reshape(tf.transpose(hidden, [1, 0, 2]), [-1, steps * width])
        return self.head(summary, training=training)[:, 0]

    def from_towers(self, first: tf.Tensor, second: tf.Tensor, training: bool = False) -> tf.Tensor:
        steps = self.normalised(tf.concat([first, second], axis=1), training)
        hidden = [lstm.run(lstm.project(steps))[0] for lstm in (self.forwards, self.backwards)]
        return self.decide(tf.concat(hidden, axis=2), training)

    def call(self, pair: tuple[tf.Tensor, tf.Tensor], training: bool = False) -> tf.Tensor:
        """Two `(pairs, 2000)` arrays of base codes, as log-odds."""
        return self.from_towers(self.towers[0](pair[0]), self.towers[1](pair[1]), training)

    def loss_of(
        self, first: tf.Tensor, second: tf.Tensor, label: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        losses = tf.nn.sigmoid_cross_entropy_with_logits(label, self.call((first, second), training))
        return tf.reduce_mean(losses), tf.cast(tf.size(losses), tf.float32)
