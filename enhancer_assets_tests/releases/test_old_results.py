"""What earlier releases wrote must open today, and their models must predict what they did. See `make_archive.py`."""

import io
import json
import tarfile
import warnings

import numpy as np
import polars as pl
import pytest

from enhancer_assets import open_results
from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import figures, headlines
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets_tests.releases.archives import FOLDER, describe
from enhancer_assets_tests.studies import cli

CONTACT_MODELS = ["multi_instance", "encontact", "speid", "kmer_svm", "kmer_lr", "kmer_rf"]
TISSUE_MODELS = ["multiscale", "svm"]


@pytest.fixture(scope="module", params=["0.1.0"])
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(FOLDER / f"{request.param}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def table(release):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # nothing in the folder is damaged, unfinished or out of date
        connection = open_results(release / "results")
    return lambda name: connection.table(name).pl()


@pytest.fixture(scope="module")
def written(release):
    return json.loads((release / "tables.json").read_text())


def stored_model(release, name):
    (path,) = (release / "models").glob(f"{name}.*")
    return ModelFile.from_bytes(path.suffix, path.read_bytes())


def predictions(release, name):
    predicted = pl.read_csv(release / "predictions" / f"{name}.csv")
    assert predicted["probability"].n_unique() > 3, "a model that gives one answer would prove nothing"
    return predicted


def test_every_table_opens_with_the_columns_and_rows_that_were_written(table, written):
    assert len(written) > 50
    assert {name: describe(table(name)) for name in written} == written


def test_the_command_queries_every_table(release, written):
    sql = " union all ".join(f"select '{name}' as name, count(*) as n from {name}" for name in written)
    done = cli("query", sql, "--results", release / "results")
    counted = dict(pl.read_csv(io.StringIO(done.stdout), separator="\t").rows())
    assert counted == {name: described["rows"] for name, described in written.items()}
    assert "Warning" not in done.stderr


@pytest.mark.parametrize("name", CONTACT_MODELS)
def test_a_contact_model_predicts_what_it_did(release, table, name):
    windows = Windows.of(*map(table, ("enhancers", "enhancer_sequences", "enhancer_signal")))
    expected, file = predictions(release, name), stored_model(release, name)
    found = chosen_model.load(file).predict(windows, *windows.index.ends(windows.index.keys(expected)))
    assert file.card["model"] == name and "sequence" in file.card["inputs"]
    np.testing.assert_allclose(found, expected["probability"], atol=1e-5)


@pytest.mark.parametrize("name", TISSUE_MODELS)
def test_a_tissue_model_predicts_what_it_did(release, table, name):
    expected, file = predictions(release, name), stored_model(release, name)
    measured = expected.join(table("tissue_regions"), ["chrom", "start", "end"], maintain_order="left")
    assert file.card["model"] == name
    np.testing.assert_allclose(TissueModel.load(file).score(measured), expected["probability"], atol=1e-5)


@pytest.mark.parametrize("name", CONTACT_MODELS + TISSUE_MODELS)
def test_a_card_that_says_nothing_of_training_gives_a_headline_and_no_figure(release, name):
    asset, file = "tissue_model" if name in TISSUE_MODELS else "contact_model", stored_model(release, name)
    numbers = headlines.headline(asset, file)
    assert numbers["model"] == name and numbers["reads"]
    assert figures.draw(asset, file, simulated=True) is None
