"""Quantities that both the figures and the headline numbers derive from a table's columns."""

import polars as pl

LOOP_LENGTH = (pl.col("start2") + pl.col("end2") - pl.col("start1") - pl.col("end1")) / 2
P_STRENGTH = -pl.col("p_value").clip(1e-300).log10()
_SEQUENCE = pl.col("sequence")
GC_SHARE = sum(_SEQUENCE.str.count_matches(base, literal=True) for base in "GC") / _SEQUENCE.str.len_bytes()


def log_bases(bases: pl.Expr) -> pl.Expr:
    return (bases + 1).log10()
