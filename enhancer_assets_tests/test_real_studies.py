"""The real studies against answers computed with bedtools and PLINK."""

import numpy as np
import polars as pl
import pytest

from benchmarks.shuffled_labels import false_positives
from enhancer_assets import stats
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.study import Recipe, Source
from enhancer_assets.variants import alleles
from enhancer_assets_tests.studies import Results, cli


def build(reference, name, folder, *assets):
    selection = [word for asset in assets for word in ("--select", asset)]
    cli("run", "--study", reference / "studies" / f"{name}.toml", "--results", folder, *selection)
    return Results(folder)


def assert_expected_pairs(reference, name, results):
    expected = pl.read_csv(reference / "expected/enhancer_pairs.tsv", separator="\t").filter(study=name)
    assert sorted(results["enhancer_pairs"].group_by("cell_line", "kind").len().rows()) == sorted(
        expected.drop("study").rows()
    )


def test_chr20_gives_its_pairs_a_probability_for_each_candidate_and_hubs(reference, tmp_path):
    results = build(reference, "chr20", tmp_path, "hub_activity_tests", "validation_overlap")
    assert_expected_pairs(reference, "chr20", results)
    keys = ["cell_line", "enhancer1", "enhancer2"]
    assert results["mvm_predictions"].select(keys).equals(results["enhancer_pairs"].filter(kind="mvm").select(keys))
    assert results["hub_enhancers"]["cell_line"].n_unique() == 2


def test_heart_gives_its_seeds_proxies_sets_and_accuracy(reference, tmp_path):
    results = build(
        reference,
        "heart",
        tmp_path,
        "tissue_accuracy",
        "expression_tests",
        "disease_enrichment",
        "rejected_rows",
        "variant_targets",
    )
    seeds, keys = results["gwas_seeds"], ["seed", "proxy", "chrom", "pos"]
    assert sorted(seeds["seed"]) == sorted((reference / "expected/heart_seeds.txt").read_text().split())
    expected = pl.read_csv(reference / "expected/heart_ld_proxies.tsv.gz", separator="\t").sort(keys)
    found = results["ld_proxies"].filter(pl.col("seed") != pl.col("proxy")).sort(keys)
    assert found.select(keys).equals(expected.select(keys)) and (found["r2"] - expected["r2"]).abs().max() < 1e-5
    unplaced = results["rejected_rows"].filter(pl.col("reason").str.contains("has no position")).height
    assert results["gsnps"].filter(rule="top_n").height + unplaced == seeds.height
    assert results["esnps"].filter(rule="top_n").height == 500
    with_signal = results["snp_scores"].filter(pl.col("reference_signal") > 0)
    assert sorted(results["psnps"].filter(rule="top_n")["snp"]) == sorted(with_signal["snp"])
    assert results["psnps"].filter(rule="best_per_seed")["score"].min() >= 1
    assert results["heldout_regions"].filter(model="svm", status="positive").height == 376
    auroc = dict(results["tissue_accuracy"].filter(against="random").select("model", "auroc").rows())
    assert auroc["multiscale"] > auroc["track_sum"] and auroc["svm"] >= 0.88


def test_the_controls_score_as_the_references_say(reference, tmp_path):
    results = build(reference, "genome", tmp_path, "enhancer_pairs")
    assert_expected_pairs(reference, "genome", results)
    known = {"K562": (0.90, 0.80, 0.70), "GM12878": (0.88, 0.83, 0.71)}
    for cell_line, (memory, density, distance) in known.items():
        pairs, loops = (results[name].filter(cell_line=cell_line) for name in ("enhancer_pairs", "contacts"))

        def auroc(control, scheme, split, pairs=pairs, loops=loops):
            negatives = sample_negatives(results["enhancers"], pairs, scheme, stats.generator(0))
            examples = chosen_model.examples_of(Windows.of(results["enhancers"], None, None), loops, pairs, negatives)
            found = evaluation.held_out(examples, [Recipe.of_control(control)], split, 3, Fitting("", 0))
            return stats.auroc(found["label"], found["probability"])

        assert auroc("memory", "random_contacts", "random") == pytest.approx(memory, abs=0.03)
        assert auroc("density", "random_contacts", "chromosome") == pytest.approx(density, abs=0.03)
        assert auroc("distance", "random_contacts", "chromosome") == pytest.approx(distance, abs=0.03)
        assert max(auroc(control, "matched", "chromosome") for control in ("memory", "density", "distance")) < 0.55


def test_on_the_whole_genome_candidates_beat_the_rule_and_shuffled_labels_pass_no_test(reference, tmp_path):
    results = build(reference, "genome", tmp_path, "validation_accuracy", "hub_enhancers", "enhancer_activity")
    own = {row["cell_line"]: row for row in results["validation_accuracy"].filter(model="multi_instance").to_dicts()}
    assert (own["K562"]["loops"], own["GM12878"]["loops"]) == (1140, 274)
    assert own["K562"]["gain_low"] > 0 and own["K562"]["within_gain_low"] > 0 and own["GM12878"]["within_auroc"] > 0.85
    assert set(results["hub_enhancers"].join(results["network_nodes"], on="enhancer_id")["kind"]) == {"distal"}
    found = false_positives(Project.open(reference / "studies/genome.toml", tmp_path), draws=10)
    assert np.mean([called for test, calls in found.items() if "paper" not in test for called in calls]) < 0.1


def test_the_1000_genomes_alleles_are_oriented_by_the_real_fasta(reference, tmp_path):
    project = Project.open(reference / "studies/chr20.toml", tmp_path)
    inputs = Inputs(project.study, project.folder)
    panel = inputs.parser.parsed(
        Source(path=str(reference / "data/gwas/1000G_EUR343_chr13-22_cardio_windows.bed"), kind="ld")
    )
    oriented = alleles.orient(panel.table.filter(chrom="chr20"), inputs.reference.fasta)
    assert (oriented.height, oriented["ref"].null_count()) == (3876, 0)
    assert oriented.filter(pl.col("ref") == pl.col("allele1")).height == 2818  # the .bim's second allele
