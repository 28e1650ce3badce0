"""Charts of one panel, each made from a description of what to plot. They take any number of rows, and nulls."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from enhancer_assets.report.charts import COLOURS, bars, lone_panel, say_empty
from enhancer_assets.report.sampling import sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Chart = Callable[[pl.DataFrame], "Figure"]
_BINS, _MOST_BARS, _MOST_POINTS = 40, 10, 2000
_LABEL_LETTERS = 30


def _expression(column: str | pl.Expr) -> pl.Expr:
    return pl.col(column) if isinstance(column, str) else column


def _measured(
    table: pl.DataFrame, by: str | pl.Expr | None, where: pl.Expr | None, **values: str | pl.Expr
) -> tuple[pl.DataFrame, float]:
    """A sample's finite values with their `group`, and how many of the table's rows each of its rows stands for."""
    numbers = {name: _expression(value).cast(pl.Float64) for name, value in values.items()}
    group = pl.lit("") if by is None else _expression(by).cast(pl.String).fill_null("unknown")
    rows, stands_for = sample(table, where, group=group, **numbers)
    return rows.filter(pl.col(name).is_finite() for name in numbers), stands_for


def _groups(rows: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    groups = rows.partition_by("group", as_dict=True)
    return [(name, groups[name,]) for (name,) in sorted(groups)[: len(COLOURS)]]


def _edges(values: np.ndarray, span: tuple[float, float] | None) -> np.ndarray:
    """Whole numbers get bins of a whole width, or some bins would hold more of them than their neighbours."""
    if span is None and (values == values.round()).all():
        width = np.ceil((np.ptp(values) + 1) / _BINS)
        return np.arange(values.min() - 0.5, values.max() + width, width)
    low, high = span or (values.min(), values.max())
    margin = 0.5 * np.isclose(low, high)
    return np.linspace(low - margin, high + margin, _BINS + 1)


def histogram(
    value: str | pl.Expr,
    axis: str,
    counted: str,
    by: str | pl.Expr | None = None,
    span: tuple[float, float] | None = None,
    where: pl.Expr | None = None,
    log: bool = False,
) -> Chart:
    """Groups are drawn as shares of themselves, so that a small one is seen beside a large one."""

    def chart(table: pl.DataFrame) -> "Figure":
        rows, stands_for = _measured(table, by, where, value=value)
        figure, axes = lone_panel()
        if rows.is_empty():
            say_empty(axes, "no values")
            return figure
        edges, about = _edges(rows["value"].to_numpy(), span), "about " * (stands_for > 1)
        for name, part in _groups(rows):
            counts = np.histogram(part["value"].to_numpy(), edges)[0]
            if by is None:
                axes.stairs(counts * stands_for, edges, fill=True)
            else:
                axes.stairs(counts / part.height, edges, label=f"{name} ({about}{part.height * stands_for:,.0f})")
        if by is None:
            axes.set_ylabel(counted.capitalize() + ", estimated" * (stands_for > 1))
        else:
            axes.set_ylabel(f"Share of {counted}")
            axes.legend()
        if log:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:,.0f}")
            axes.minorticks_off()
        axes.set_xlabel(axis)
        return figure

    return chart


def labelled_bars(values: dict[Any, Any], axis: str, **options: Any) -> "Figure":
    shown = list(values.items())[:_MOST_BARS]
    labels = [str(label)[:_LABEL_LETTERS] for label, _ in shown]
    figure, axes = lone_panel(height=1.3 + 0.2 * len(shown), left=0.3 + 0.075 * max(map(len, labels), default=0))
    table = pl.DataFrame([pl.Series("label", labels, pl.String), pl.Series("value", [v for _, v in shown], pl.Float64)])
    captions = [f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in table["value"].drop_nulls()]
    options.setdefault("captions", captions)
    bars(axes, table, "label", "value", axis, **options)
    return figure


def largest(label: str | pl.Expr, value: pl.Expr, axis: str) -> Chart:
    """A bar for each of the labels whose rows have the largest `value`, an aggregate such as `pl.len()`."""

    def chart(table: pl.DataFrame) -> "Figure":
        totals = table.group_by(label=_expression(label).fill_null("unknown")).agg(value=value).drop_nulls()
        return labelled_bars(
            dict(totals.sort("value", "label", descending=[True, False]).head(_MOST_BARS).rows()), axis
        )

    return chart


def counts(label: str | pl.Expr, axis: str) -> Chart:
    return largest(label, pl.len(), axis)


def scatter(
    x: str | pl.Expr,
    x_axis: str,
    y: str | pl.Expr,
    y_axis: str,
    by: str | pl.Expr | None = None,
    where: pl.Expr | None = None,
) -> Chart:
    def chart(table: pl.DataFrame) -> "Figure":
        rows, _ = _measured(table, by, where, x=x, y=y)
        figure, axes = lone_panel()
        for name, part in _groups(rows.sample(min(rows.height, _MOST_POINTS), seed=0)):
            axes.plot(part["x"].to_numpy(), part["y"].to_numpy(), "o", markersize=3, alpha=0.6, label=name)
        axes.set(xlabel=x_axis, ylabel=y_axis)
        if rows.is_empty():
            say_empty(axes, "no values")
        elif by is not None:
            axes.legend()
        return figure

    return chart
