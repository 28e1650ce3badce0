"""The few kinds of chart that the figures are made of, in colours safe for colour-blind readers."""

import io
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
_BASE_COLOURS = (COLOURS[2], COLOURS[0], COLOURS[1], COLOURS[5])
GREY = "#999999"
_LEAST_WIDTH = 5.5  # inches, which a title needs


@cache
def _set_style() -> None:
    import matplotlib as mpl

    mpl.rcParams.update(
        {
            "axes.prop_cycle": f"cycler(color={COLOURS})",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 9,
            "font.size": 9,
            "legend.frameon": False,
            "legend.fontsize": 8,
            "svg.fonttype": "none",
            "svg.hashsalt": "enhancer-assets",
            "text.parse_math": False,  # a `$` in a user's name is text
        }
    )


def panels(
    columns: int = 1, rows: int = 1, width: float = 4.2, height: float = 3.0, **options: Any
) -> tuple["Figure", list[Any]]:
    from matplotlib.figure import Figure

    _set_style()
    figure = Figure(figsize=(max(width * columns, _LEAST_WIDTH), height * rows + 0.3), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).ravel())


def lone_panel(height: float = 3.0, left: float = 0.85) -> tuple["Figure", Any]:
    """With margins given in inches, which halves the time to draw: fitting them means drawing twice."""
    from matplotlib.figure import Figure

    _set_style()
    figure = Figure(figsize=(_LEAST_WIDTH, height))
    axes = figure.add_axes((left / _LEAST_WIDTH, 0.5 / height, 1 - (left + 0.2) / _LEAST_WIDTH, 1 - 0.9 / height))
    axes.locator_params(nbins=5)
    return figure, axes


def say_empty(axes: Any, why: str) -> None:
    axes.text(0.5, 0.5, why, ha="center", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def render(figure: "Figure", kind: str) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=kind, dpi=90, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


def words(name: object) -> str:
    return str(name).replace("_", " ")


def bars(
    axes: Any,
    table: pl.DataFrame,
    label: str,
    value: str,
    axis: str,
    grey: Sequence[str] = (),
    line: float | None = None,
    captions: Sequence[str] | None = None,
) -> None:
    """Horizontal bars, with whiskers if the table has `<value>_low` and `<value>_high`, and else captions."""
    table = table.drop_nulls(value)
    names, places = table[label].to_list(), np.arange(table.height)
    drawn = axes.barh(places, table[value], color=[GREY if name in grey else COLOURS[0] for name in names])
    if f"{value}_low" in table.columns:
        axes.hlines(
            places, table[f"{value}_low"].to_numpy(), table[f"{value}_high"].to_numpy(), color="black", linewidth=1
        )
    else:
        axes.bar_label(drawn, captions, fmt="%.3g", padding=2)
        axes.margins(x=0.4 if captions else 0.15)
    axes.set_yticks(places, [str(name)[:42] for name in names])
    axes.set(xlabel=axis, ylim=(max(table.height, 1) - 0.4, -0.6))
    if line is not None:
        axes.axvline(line, color="black", linestyle=":", linewidth=1)
    if table.is_empty():
        say_empty(axes, "too few to test")


def logo(axes: Any, heights: np.ndarray) -> None:
    """Stacks `(positions, 4)` heights of A, C, G and T, with the tallest on top."""
    from matplotlib.collections import PathCollection
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Bbox, BboxTransform

    letters = [TextPath((0, 0), base, prop=FontProperties(weight="bold")) for base in "ACGT"]
    outlines = [Bbox([letter.vertices.min(axis=0), letter.vertices.max(axis=0)]) for letter in letters]
    shapes, colours = [], []
    for position, column in enumerate(heights):
        order = np.argsort(column)
        for base, top in zip(order, np.cumsum(column[order]), strict=True):
            place = Bbox.from_extents(position - 0.47, top - column[base], position + 0.47, top)
            shapes.append(letters[base].transformed(BboxTransform(outlines[base], place)))
            colours.append(_BASE_COLOURS[base])
    axes.add_collection(PathCollection(shapes, facecolors=colours, linewidths=0), autolim=False)
    axes.set(xlim=(-0.5, len(heights) - 0.5), ylim=(0, max(heights.sum(axis=1).max(), 0.01)))


def boxes(axes: Any, table: pl.DataFrame, label: str, value: str, axis: str) -> None:
    groups = table.group_by(label, maintain_order=True).agg(value)
    axes.boxplot(
        groups[value].to_list(),
        tick_labels=[words(name) for name in groups[label]],
        orientation="horizontal",
        showfliers=False,
        widths=0.6,
    )
    axes.invert_yaxis()
    axes.set_xlabel(axis)


def facets(table: pl.DataFrame, *by: str, height: float = 2.6) -> tuple["Figure", list[tuple[Any, pl.DataFrame]]]:
    """A titled panel for each value of some columns, at most three across."""
    groups = table.partition_by(by, as_dict=True)
    columns = len(groups) if len(groups) <= 3 else 2 if len(groups) == 4 else 3
    figure, axes = panels(columns, -(-len(groups) // columns), 3.8, height)
    for spare in axes[len(groups) :]:
        spare.remove()
    for panel, key in zip(axes, groups, strict=False):
        panel.set_title(", ".join(f"{words(name)}: {words(value)}" for name, value in zip(by, key, strict=True)))
    return figure, list(zip(axes, groups.values(), strict=False))
