import polars as pl

from enhancer_assets.report import figures


def test_a_bar_is_captioned_with_its_p_value_and_not_the_logarithm():
    table = pl.DataFrame(
        {"tissue": "heart", "measure": "correlation", "snp_set": ["eSNP", "pSNP"], "against": "gSNP", "genes": 9}
    ).with_columns(p_value=pl.Series([0.999999, 0.0003]))
    (axes,) = figures.draw("expression_tests", table, simulated=False).axes
    assert [text.get_text() for text in axes.texts] == ["P = 1", "P = 0.0003"]
