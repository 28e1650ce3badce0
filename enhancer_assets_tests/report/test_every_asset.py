"""Headline numbers and figures of every table and model of the demo."""

import json
import subprocess
import sys

import polars as pl
import pytest

from enhancer_assets.report import figures, headlines

# Built on request alone, so the demo lends them a table with their columns.
STAND_INS = {
    "heldout_predictions": "contact_heldout",
    "model_comparison": "contact_accuracy",
    "genome_scan": "heldout_regions",
}
FINDING = ["passed", "finding"]


@pytest.fixture(scope="module")
def tables(demo):
    """One partition of each table."""
    files = sorted((demo.root / "tables").rglob("*.parquet"), reverse=True)
    found = {path.relative_to(demo.root).parts[1].removesuffix(".parquet"): path for path in files}
    read = {name: pl.read_parquet(path) for name, path in found.items()}
    read |= {name: read[lender] for name, lender in STAND_INS.items()}
    rejected = {"source": "loops.bedpe", "kind": "loops", "line": [3, 9], "reason": "too few columns"}
    return read | {"rejected_rows": pl.DataFrame(rejected)}


@pytest.fixture(scope="module")
def models(demo):
    return {folder.name: sorted(folder.iterdir())[0] for folder in (demo.root / "models").iterdir()}


def numbers_of(name, value):
    """As a record would store them."""
    return json.loads(json.dumps(headlines.headline(name, value), allow_nan=False))


def test_every_table_has_headline_numbers_and_a_figure(tables):
    assert len(tables) >= 60 and tables.keys() >= headlines.IN_SUMMARY
    for name, table in tables.items():
        assert sum(number is not None for number in numbers_of(name, table).values()) >= 2, name
        if table.columns[-2:] != FINDING:
            assert figures.render(figures.draw(name, table, simulated=True), "png").startswith(b"\x89PNG"), name


@pytest.mark.parametrize(
    ("reduced", "drawn"),
    [
        (pl.DataFrame.clear, False),
        (lambda table: table.clear(3), False),
        (lambda table: table.head(1), True),
        (lambda table: table.head(1).with_columns(table.clear(1).select(pl.col(pl.Float64))), None),
    ],
    ids=["empty", "all null", "one row", "no measurements"],
)
def test_a_table_with_next_to_nothing_in_it_is_still_summed_up(tables, reduced, drawn):
    for name, table in tables.items():
        assert numbers_of(name, reduced(table)) == headlines.headline(name, reduced(table)), name
        figure = figures.draw(name, reduced(table), simulated=False)
        if drawn is not None and table.columns[-2:] != FINDING:
            assert (figure is not None) == drawn, name


def test_the_hubs_numbers_and_bars_count_the_hubs(tables):
    hubs = tables["hub_enhancers"]
    assert headlines.headline("hub_enhancers", hubs) == {
        "hubs": hubs.height,
        "median degree": hubs["degree"].median(),
        "highest degree": hubs["degree"].max(),
    }
    figure = figures.draw("hub_enhancers", hubs, simulated=True)
    assert figure.get_suptitle() == "Degrees of hubs: SimA (simulated data)"
    assert figure.axes[0].patches[0].get_data().values.sum() == hubs.height


def test_models_are_summed_up_and_drawn_without_tensorflow(models):
    script = """
import sys
from pathlib import Path
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import figures, headlines
for path in map(Path, sys.argv[1:]):
    file = ModelFile.from_bytes(path.suffix, path.read_bytes())
    name = path.parent.name
    print(figures.draw(name, file, False).get_suptitle(), *headlines.headline(name, file), sep="; ")
assert not {"tensorflow", "keras", "skops"} & sys.modules.keys()
"""
    paths = [models["contact_model"], models["tissue_model"]]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).splitlines() == [
        "Loss by epoch: multi_instance; model; reads; epochs to the best; validation loss",
        "What the model relies on: multiscale; model; reads; relies most on",
    ]
