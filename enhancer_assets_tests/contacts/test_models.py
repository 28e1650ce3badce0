import logging
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from benchmarks.plain_keras import plain_copy, plain_probabilities
from enhancer_assets.contacts import backend, chosen_model, kmers, training
from enhancer_assets.contacts.backend import keras, tf
from enhancer_assets.contacts.encontact import fast_scoring
from enhancer_assets.contacts.encontact.pair_network import PairNetwork
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.contacts.pairs import annotate
from enhancer_assets.errors import InputError
from enhancer_assets.formats import model_files
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.sequence import encode, reverse_complement
from enhancer_assets.study import Contacts, EnContactSettings, Recipe
from enhancer_assets_tests.contacts.examples import random_examples, random_study

TINY = {"filters": 4, "units": 3, "dense": 4, "epochs": 3}
QUICK = Contacts(
    encontact=TINY,
    speid=TINY,
    multi_instance={"kernels": 4, "epochs": 3},
    kmer_lr={"k": 3},
    kmer_svm={"k": 3},
    kmer_rf={"k": 3, "trees": 5},
)


@pytest.fixture(scope="module")
def examples():
    return random_examples(enhancers=200, loops=200)


@pytest.mark.parametrize(("width", "filters", "pool"), [(40, 70, 20), (7, 3, 194)])
def test_the_fused_convolution_and_its_gradient_equal_the_plain_ones(width, filters, pool):
    rng = np.random.default_rng(0)
    codes = tf.constant(rng.choice(5, (3, 200), p=[0.24, 0.24, 0.24, 0.24, 0.04]).astype(np.uint8))
    kernels, found = tf.constant(rng.normal(size=(width, 4, filters)).astype(np.float32)), []
    for operation in (backend.pooled_response, backend.plain_pooled_response):
        with tf.GradientTape() as tape:
            tape.watch(kernels)
            loss = tf.reduce_sum(tf.sin(pooled := operation(codes, kernels, pool)))
        found.append((pooled, tape.gradient(loss, kernels)))
    for fused, plain in zip(*found, strict=True):
        np.testing.assert_allclose(fused, plain, atol=2e-4)


@pytest.mark.parametrize(("preset", "attention"), [("paper", True), ("compact", True), ("compact", False)])
def test_the_scorer_agrees_with_stock_keras_pair_by_pair(preset, attention, monkeypatch):
    # So little memory that work is forgotten, and done again.
    monkeypatch.setattr(fast_scoring, "_MEMORY_BYTES", 4000)
    monkeypatch.setattr(fast_scoring, "_BATCH_STEPS", 1)
    monkeypatch.setattr(fast_scoring, "_STRETCH_PAIRS", 30)  # two stretches, each of two batches
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    network = PairNetwork(EnContactSettings(preset=preset).model_dump(), attention)
    for variable in network.weights:  # or biases and batch statistics would go untested
        variable.assign(variable.numpy() * 2 + rng.uniform(-0.02, 0.02, variable.shape))
    codes, (first, second) = rng.integers(5, size=(8, 2000), dtype=np.uint8), rng.integers(8, size=(2, 40))
    plain = plain_probabilities(plain_copy(network), codes, first, second)
    assert np.ptp(plain) > 0.01
    np.testing.assert_allclose(fast_scoring.score_pairs(network, codes, first, second), plain, atol=1e-4)
    np.testing.assert_allclose(expit(network.call((codes[first], codes[second]))), plain, atol=1e-4)


@pytest.mark.parametrize("name", ["multi_instance", "speid", "kmer_svm", "kmer_lr", "kmer_rf"])
def test_a_stored_model_gives_the_same_probabilities(name, examples):
    model, ends = (
        chosen_model.fit(QUICK.recipe_for(name), examples, Fitting("", 0)),
        examples.windows.index.ends(examples.keys),
    )
    file = model.dump(QUICK.recipe_for(name).model_dump())
    loaded = chosen_model.load(ModelFile.from_bytes(file.suffix, file.to_bytes()))
    probabilities = model.predict(examples.windows, *ends)
    assert np.ptp(probabilities) > 0
    np.testing.assert_allclose(loaded.predict(examples.windows, *ends), probabilities, atol=1e-6)


def test_a_model_from_a_newer_release_is_refused(monkeypatch):
    content = ModelFile.of_estimator({}, {}).to_bytes()
    monkeypatch.setattr(model_files, "MODEL_FORMAT", 0)
    with pytest.raises(InputError, match="newer release"):
        ModelFile.from_bytes(".skops", content)


def test_multi_instance_scores_either_order_and_either_strand_alike(examples):
    model, windows = chosen_model.fit(QUICK.recipe, examples, Fitting("", 0)), examples.windows
    first, second = windows.index.ends(examples.keys)
    forward = model.predict(windows, first, second)
    np.testing.assert_allclose(model.predict(windows, second, first), forward, atol=1e-5)
    np.testing.assert_allclose(
        model.predict(replace(windows, codes=reverse_complement(windows.codes)), first, second), forward, atol=1e-5
    )
    assert np.abs(model.predict(replace(windows, codes=windows.codes[::-1]), first, second) - forward).max() > 1e-3


@pytest.mark.parametrize("name", ["multi_instance", "encontact"])
def test_interrupted_training_resumes_to_the_same_model(name, examples, tmp_path, monkeypatch, caplog):
    recipe, fitting, save = QUICK.recipe_for(name), Fitting("fit", 0, tmp_path), training._save
    whole = chosen_model.fit(recipe, examples, Fitting("fit", 0))

    def save_then_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_save", save_then_stop)
        chosen_model.fit(recipe, examples, fitting)
    with caplog.at_level(logging.INFO, training.log.name):
        resumed = chosen_model.fit(recipe, examples, fitting)
    assert [line.split(",")[0] for line in caplog.messages] == [
        "fit: resuming after epoch 1",
        "fit: epoch 2",
        "fit: epoch 3",
    ]
    for ours, theirs in zip(resumed.network.get_weights(), whole.network.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    losses = resumed.dump({}).card["losses"]
    assert losses == whole.losses and len(losses["training"]) == len(losses["validation"]) == 3


@pytest.mark.parametrize("name", ["kmer_lr", "kmer_rf"])
def test_a_kmer_models_card_names_the_word_that_marks_contacts(name, examples):
    codes = examples.windows.sequence.copy()
    marked = np.arange(len(codes)) % 2 == 0
    codes[marked, :400] = encode(["ACG" + "N"] * 100).ravel()
    first, second = examples.windows.index.ends(examples.keys)
    planted = replace(
        examples, windows=replace(examples.windows, codes=codes), label=1 * (marked[first] & marked[second])
    )
    recipe = Recipe(model=name, settings={"k": 3, "c": 1.0, "trees": 20})
    assert next(iter(chosen_model.fit(recipe, planted, Fitting("", 0)).dump({}).card["kmers"])) == "ACG"


def test_kmers_with_an_unknown_base_are_not_counted():
    counts = kmers.kmer_counts(encode(["AAACNGT"]), 2)[0]
    assert {
        word: count for word, count in zip(map("".join, product("ACGT", repeat=2)), counts, strict=True) if count
    } == {"AA": 2, "AC": 1, "GT": 1}


@pytest.mark.parametrize("hinge", [False, True])
def test_the_linear_baselines_equal_scikit_learns_on_joined_counts(hinge):
    rng = np.random.default_rng(0)
    counts, rows = rng.poisson(2, (60, 5)).astype(np.float32), rng.integers(60, size=(2, 300))
    joined = np.hstack(counts[rows])
    label = (joined[:, 0] - joined[:, 7] + rng.normal(size=300) > 0).astype(int)
    theirs = (LinearSVC(intercept_scaling=100, tol=1e-8) if hinge else LogisticRegression(tol=1e-8)).fit(joined, label)
    np.testing.assert_allclose(
        kmers.fit_linear(counts, rows, label, 1.0, hinge), [*theirs.coef_[0], *theirs.intercept_], atol=0.02
    )


def test_candidates_probabilities_survive_storage_and_ignore_loops_elsewhere():
    (_, loops), examples = (
        random_study(0, enhancers=600, length=600_000),
        random_examples(enhancers=600, length=600_000),
    )
    file, windows = chosen_model.train(QUICK.recipe, examples, loops, Fitting("", 0), "hg19"), examples.windows

    def on_chr1(loops, file):
        found = chosen_model.predict_candidates(file, windows, loops, annotate(windows.index.table, loops), 0.5)
        return found.filter(pl.col("enhancer1").str.starts_with("chr1:"))["probability"].to_numpy()

    among_all, stored = on_chr1(loops, file), ModelFile.from_bytes(file.suffix, file.to_bytes())
    assert len(among_all) > 100 and np.ptp(among_all) > 0.2
    np.testing.assert_allclose(on_chr1(loops.filter(chrom1="chr1"), stored), among_all, atol=1e-5)
