"""Columns that many tables share, so that one quantity has one name."""

from typing import Any

import dataframely as dy
import polars as pl


def text(description: str, **rules: Any) -> Any:
    return dy.String(description=description, **rules)


def whole(description: str, **rules: Any) -> Any:
    return dy.Int64(description=description, **rules)


def real(description: str, **rules: Any) -> Any:
    return dy.Float64(description=description, **rules)


def share(description: str, **rules: Any) -> Any:
    return real(description, min=0, max=1, **rules)


def flag(description: str, **rules: Any) -> Any:
    return dy.Bool(description=description, **rules)


def choice(description: str, *values: str, **rules: Any) -> Any:
    listed = ", ".join(f"`{value}`" for value in values)
    return text(f"{description}: {listed}", check=lambda column: column.is_in(values), **rules)


def numbers(description: str) -> Any:
    return dy.List(dy.Float64(nullable=True), description=description)


def matrix() -> Any:
    return dy.List(dy.List(dy.Float64()), description="Probabilities of A, C, G and T at each position")


def enhancer_id(**rules: Any) -> Any:
    return text("The enhancer's original coordinates, `chr1:100-400`", **rules)


def note() -> Any:
    return text("Why there is no figure, where there is none", nullable=True)


class Interval(dy.Schema):
    chrom = text("Chromosome")
    start = whole("Start, 0-based", min=0)
    end = whole("End, exclusive", min=1)


class Snp(dy.Schema):
    snp = text("The variant's rsID, or `chr1:12345` if it has none")
    chrom = text("Chromosome")
    pos = whole("Position, 1-based", min=1)


class Pair(dy.Schema):
    enhancer1 = text("The enhancer that is earlier in the genome")
    enhancer2 = text("The later enhancer")
    distance = whole("Bases between their middles", min=0)


class Accuracy(dy.Schema):
    model = text("The model or control")
    positives = whole("Positives tested", nullable=True)
    negatives = whole("Negatives tested", nullable=True)
    auroc = share("Area under the ROC curve", nullable=True)
    auroc_low = share("Lower end of its 95% bootstrap interval", nullable=True)
    auroc_high = share("Upper end of that interval", nullable=True)
    auprc = real("Average precision", nullable=True)
    auprc_low = real("Lower end of its 95% bootstrap interval", nullable=True)
    auprc_high = real("Upper end of that interval", nullable=True)
    control = text("The best control, which `gain` is measured from", nullable=True)
    gain = real("AUROC minus the control's", nullable=True)
    gain_low = real("Lower end of the gain's paired 95% interval", nullable=True)
    gain_high = real("Upper end of that interval", nullable=True)
    note = note()


class Tested(dy.Schema):
    p_value = share("One-sided P-value", nullable=True)
    note = note()


class Finding(dy.Schema):
    passed = flag("False if the finding is a warning")
    finding = text("What was found, in a sentence")

    @staticmethod
    def of(passed: bool, finding: str) -> pl.DataFrame:
        return pl.DataFrame({"passed": [passed], "finding": [finding]})

    @staticmethod
    def sentence(table: pl.DataFrame) -> str:
        return "WARNING: " * (not table["passed"].item()) + str(table["finding"].item())
