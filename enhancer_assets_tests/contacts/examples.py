import numpy as np
import polars as pl
from hypothesis import strategies as st

from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.pairs import annotate, distinct_enhancers
from enhancer_assets.contacts.windows import Windows, measure_signal
from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets.genome.sequence import decode
from enhancer_assets.genome.signal import IntervalTrack


def enhancers_at(places):
    rows = [(chrom, at - 1000, at + 1000, f"{chrom}:{at - 50}-{at + 50}", "") for chrom, at in places]
    return distinct_enhancers([pl.DataFrame(rows, ["chrom", "start", "end", "enhancer_id", "name"], orient="row")])


def loops_of(rows, named=False):
    schema = {name: pl.String if name.startswith("chrom") else pl.Int64 for name in ANCHORS}
    return pl.DataFrame(rows, schema, orient="row").with_columns(named=named)


def random_study(seed, chromosomes=4, enhancers=400, loops=500, length=1_500_000):
    """Enhancers, some overlapping, and narrow loops between near ones."""
    rng = np.random.default_rng(seed)
    table = enhancers_at(
        (f"chr{1 + rng.integers(chromosomes)}", int(at)) for at in rng.integers(2000, length, enhancers)
    )
    one = rng.integers(table.height - 12, size=loops)
    ends = [
        table[rows].select("chrom", pl.col("start") + 900, pl.col("end") - 900).rows()
        for rows in (one, one + rng.integers(1, 12, loops))
    ]
    return table, loops_of([a + b for a, b in zip(*ends, strict=True) if a[0] == b[0]])


def random_examples(seed=0, scheme="matched", **sizes):
    rng, (enhancers, loops) = np.random.default_rng(seed), random_study(seed, **sizes)
    pairs = annotate(enhancers, loops)
    sequences = pl.DataFrame({"sequence": decode(rng.integers(4, size=(enhancers.height, 2000)))})
    signal = measure_signal(
        enhancers, {"DNase": [IntervalTrack(enhancers.with_columns(value=rng.gamma(1, 3, enhancers.height)))]}
    )
    return chosen_model.examples_of(
        Windows.of(enhancers, sequences, signal), loops, pairs, sample_negatives(enhancers, pairs, scheme, rng)
    )


seeds = st.integers(0, 10_000)
