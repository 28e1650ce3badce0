"""What a model learned, drawn from its card alone, so that no model is loaded."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from enhancer_assets.report.charts import lone_panel
from enhancer_assets.report.quick_charts import labelled_bars

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Card = Mapping[str, Any]


def best_epoch(card: Card) -> int:
    """The epoch, from 1, whose weights the network kept."""
    return int(np.argmin(np.nan_to_num(card["losses"]["validation"], nan=np.inf))) + 1


def _losses(card: Card) -> "Figure":
    figure, axes = lone_panel()
    for name, losses in card["losses"].items():
        axes.plot(np.arange(len(losses)) + 1, losses, marker="o", markersize=3, label=name)
    axes.axvline(best_epoch(card), color="black", linestyle=":", linewidth=1)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.set(xlabel="Epoch (dotted: the one that is kept)", ylabel="Loss")
    axes.legend()
    return figure


def _kmers(card: Card) -> "Figure":
    return labelled_bars(card["kmers"], "Importance" if card["model"] == "kmer_rf" else "Weight in favour of a contact")


def _importance(card: Card) -> "Figure":
    return labelled_bars(card["importance"], "Share of the trees' importance")


def _responses(card: Card) -> "Figure":
    figure, axes = lone_panel()
    for track, curve in card["responses"].items():
        axes.plot(curve["z"], curve["probability"], label=track)
    axes.set(xlabel="One track's z-score, with the others at 0", ylabel="Enhancer probability", ylim=(0, 1.02))
    axes.legend()
    return figure


# By the entry of the card that each is drawn from.
_FIGURES: dict[str, tuple[str, Callable[[Card], "Figure"]]] = {
    "losses": ("Loss by epoch", _losses),
    "kmers": ("The strongest k-mers", _kmers),
    "importance": ("What the model relies on", _importance),
    "responses": ("Response to each track", _responses),
}


def model_figure(card: Card) -> tuple["Figure", str] | None:
    """A figure and its title. The cards of release 0.1.0 hold nothing to draw."""
    for entry, (title, figure_of) in _FIGURES.items():
        if card.get(entry):
            return figure_of(card), f"{title}: {card['model']}"
    return None
