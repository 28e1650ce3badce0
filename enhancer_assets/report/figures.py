"""The figure of each asset, as the UI shows it. The report shows those in `FIGURES`."""

from typing import TYPE_CHECKING

import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report.charts import render
from enhancer_assets.report.model_figures import model_figure
from enhancer_assets.report.paper_figures import FIGURES
from enhancer_assets.report.table_figures import UI_FIGURES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["FIGURES", "draw", "render", "titled"]
_OF_TABLES = FIGURES | UI_FIGURES
_PARTITIONS = ("cell_line", "tissue", "scheme")
_LETTERS_AN_INCH = 12  # of a title at its full size


def titled(figure: "Figure", title: str, simulated: bool) -> "Figure":
    title += " (simulated data)" * simulated
    fitting = _LETTERS_AN_INCH * figure.get_figwidth() / len(title)
    figure.suptitle(title, fontsize=10 * min(fitting, 1), fontweight="bold")
    return figure


def _owner(table: pl.DataFrame) -> str:
    """Nothing for a table of the whole study, such as one that lists several cell lines."""
    first = table.to_series()
    return f": {first[0]}" if first.name in _PARTITIONS and first[0] == first[-1] else ""


def draw(name: str, value: pl.DataFrame | ModelFile, simulated: bool) -> "Figure | None":
    """The figure of one partition's table or model, unless there is nothing to show."""
    if isinstance(value, ModelFile):
        drawn = model_figure(value.card)
        return drawn and titled(*drawn, simulated)
    if name not in _OF_TABLES or not any(column.count() for column in value if column.name not in _PARTITIONS):
        return None
    title, figure_of = _OF_TABLES[name]
    return titled(figure_of(value), title + _owner(value), simulated)
