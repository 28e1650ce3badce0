"""The `multi_instance` network: one encoder for every enhancer, and a light, symmetric head for a pair."""

from typing import Any

from enhancer_assets.contacts.backend import keras, pooled_response, tf
from enhancer_assets.formats.bed import ENHANCER_WIDTH

KERNEL_WIDTH = 16
_HEAD_UNITS = 32


@keras.saving.register_keras_serializable("enhancer_assets")
class LoopNetwork(keras.Model):
    """Gives each pair two numbers.

    Its `log_odds` tell a 1v1 pair from a negative. Its `prior`, the log-odds of a real contact before any
    loop is seen, starts as activity over distance and learns the remainder from every loop.
    """

    def __init__(self, features: int, pair_features: int, kernels: int, hidden: int, **options: Any) -> None:
        super().__init__(**options)
        self.sizes = {"features": features, "pair_features": pair_features, "kernels": kernels, "hidden": hidden}
        self.centre = self.add_weight((features + kernels,), "zeros", trainable=False, name="centre")
        self.spread = self.add_weight((features + kernels,), "ones", trainable=False, name="spread")
        if kernels:
            self.kernel = self.add_weight((KERNEL_WIDTH, 4, kernels), "zeros", name="kernel")
            self.motif_weight = self.add_weight((kernels, hidden), "zeros", name="motif_weight")
        self.feature_weight = self.add_weight((features, hidden), "glorot_uniform", name="feature_weight")
        self.feature_bias = self.add_weight((hidden,), "zeros", name="feature_bias")
        self.embedding = self._dense(hidden, 2 * _HEAD_UNITS)
        self.context = self._dense(pair_features, _HEAD_UNITS)
        self.outputs_layer = self._dense(_HEAD_UNITS, 2, "zeros")
        # The weights of activity and of log distance, and the base rate.
        self.rule = self.add_weight((3,), keras.initializers.Constant([0.5, -1.0, 0.0]), name="rule")
        self.built = True

    @staticmethod
    def _dense(inputs: int, units: int, start: str = "glorot_uniform") -> keras.Layer:
        layer = keras.layers.Dense(units, kernel_initializer=start)
        layer.build((None, inputs))
        return layer

    def get_config(self) -> dict[str, Any]:
        return dict(self.sizes)

    def responses(self, codes: tf.Tensor) -> tf.Tensor:
        """Each kernel's best match on either strand, `(windows, kernels)`."""
        if not self.sizes["kernels"]:
            return tf.zeros([tf.shape(codes)[0], 0])
        kernel = tf.convert_to_tensor(self.kernel)
        kernel /= tf.norm(kernel, axis=(0, 1), keepdims=True)
        strands = tf.concat([kernel, kernel[::-1, ::-1]], axis=2)
        best = pooled_response(codes, strands, ENHANCER_WIDTH - KERNEL_WIDTH + 1)[:, 0]
        return tf.maximum(*tf.split(best, 2, axis=1))

    def encode(self, features: tf.Tensor, responses: tf.Tensor) -> tf.Tensor:
        standard = (tf.concat([features, responses], axis=1) - self.centre) / self.spread
        count = self.sizes["features"]
        total = tf.matmul(standard[:, :count], self.feature_weight) + self.feature_bias
        if self.sizes["kernels"]:
            total += tf.matmul(standard[:, count:], self.motif_weight)
        return self.embedding(tf.nn.silu(total))

    def judge(
        self, encoded: tf.Tensor, first: tf.Tensor, second: tf.Tensor, context: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Log-odds and prior. The first two columns of `context` are activity and log distance."""
        alone, together = tf.split(encoded, 2, axis=1)
        mixed = (
            tf.gather(alone, first)
            + tf.gather(alone, second)
            + tf.gather(together, first) * tf.gather(together, second)
        )
        outputs = self.outputs_layer(tf.nn.silu(mixed + self.context(context)))
        rule = tf.convert_to_tensor(self.rule)
        return outputs[:, 0], outputs[:, 1] + rule[0] * context[:, 0] + rule[1] * context[:, 1] + rule[2]

    def loss_of(
        self,
        features: tf.Tensor,
        codes: tf.Tensor,
        first: tf.Tensor,
        second: tf.Tensor,
        context: tf.Tensor,
        label: tf.Tensor,
        bag: tf.Tensor,
        stands_for: tf.Tensor,
        shares: tf.Tensor,
        training: bool,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`shares` weighs a labelled pair and a loop, so that each task counts about 1 in an average batch."""
        log_odds, prior = self.judge(self.encode(features, self.responses(codes)), first, second, context)
        labelled, members = tf.size(label), tf.size(bag)
        # Noisy-or: a loop holds at least one real pair, and a pair in no loop is not real.
        unlooped = tf.nn.softplus(prior[labelled + members :])
        in_bag = tf.math.segment_sum(tf.nn.softplus(prior[labelled : labelled + members]), bag)
        loops = tf.reduce_sum(stands_for * unlooped) - tf.reduce_sum(tf.math.log(-tf.math.expm1(-in_bag - 1e-9)))
        pairs = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(label, log_odds[:labelled]))
        loss = shares[0] * pairs + shares[1] * loops
        if training and self.sizes["kernels"]:
            # Most motifs do not matter, so each pays for its whole row of weights.
            loss += shares[2] * tf.reduce_sum(tf.sqrt(tf.reduce_sum(tf.square(self.motif_weight), axis=1) + 1e-6))
        return loss, tf.constant(1.0)
