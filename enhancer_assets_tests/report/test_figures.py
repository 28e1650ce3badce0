import numpy as np
import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import figures, headlines, sampling


def test_a_bar_is_captioned_with_its_p_value_and_not_the_logarithm():
    table = pl.DataFrame(
        {"tissue": "heart", "measure": "correlation", "snp_set": ["eSNP", "pSNP"], "against": "gSNP", "genes": 9}
    ).with_columns(p_value=pl.Series([0.999999, 0.0003]))
    (axes,) = figures.draw("expression_tests", table, simulated=False).axes
    assert [text.get_text() for text in axes.texts] == ["P = 1", "P = 0.0003"]


def test_a_large_table_is_drawn_from_a_sample_scaled_up_to_its_size():
    rows = 4 * sampling.MOST_ROWS
    table = pl.DataFrame({"tissue": "heart", "score": np.resize([0.01, 0.01, 0.01, 0.99], rows)})
    (axes,) = figures.draw("genome_scan", table, simulated=False).axes
    heights = axes.patches[0].get_data().values
    np.testing.assert_allclose(heights[[0, -1]], [0.75 * rows, 0.25 * rows], rtol=0.02)
    assert heights.sum() == rows and "estimated" in axes.get_ylabel()


def test_a_network_is_summed_up_by_its_best_epoch_even_if_a_later_one_diverged():
    losses = {"training": [0.7, 0.5, 0.4], "validation": [0.7, 0.6, float("nan")]}
    file = ModelFile(".keras", b"", {"model": "speid", "inputs": ["sequence"], "losses": losses})
    assert headlines.headline("contact_model", file) == {
        "model": "speid",
        "reads": "sequence",
        "epochs to the best": 2,
        "validation loss": 0.6,
    }
    training, _, kept = figures.draw("contact_model", file, simulated=False).axes[0].lines
    assert list(training.get_ydata()) == losses["training"] and kept.get_xdata()[0] == 2
