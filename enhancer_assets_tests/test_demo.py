"""The demo, built by the command, against the truth that the simulator planted."""

import io
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pyBigWig
import pytest

from benchmarks.accuracy import loop_sums
from benchmarks.common import examples_of
from enhancer_assets import stats
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.motifs.library import jaspar
from enhancer_assets.runtime.project import Project
from enhancer_assets.simulate.gwas import DISEASE
from enhancer_assets.simulate.heart import HEART_TFS
from enhancer_assets_tests.studies import Results, cli

CELL_LINES = ["SimA", "SimB", "SimC"]
PAIR = ["enhancer1", "enhancer2"]


def with_truth(demo, cell_line):
    real = demo.truth(f"{cell_line}.contacts").with_columns(real=1)
    return (
        demo["mvm_predictions"]
        .filter(cell_line=cell_line)
        .join(real, PAIR, "left")
        .with_columns(pl.col("real").fill_null(0))
    )


def table_of(done):
    return pl.read_csv(io.StringIO(done.stdout), separator="\t")


def test_it_says_that_it_is_simulated_and_a_second_run_rebuilds_nothing(demo):
    assert "simulated" in demo.printed and "WARNING" not in demo.printed
    assert "This data is simulated" in (demo.root / "report.html").read_text()
    assert "Nothing to rebuild" in cli("run", "--results", demo.root).stdout


@pytest.mark.parametrize("cell_line", CELL_LINES)
def test_planted_contacts_hubs_and_motifs_are_recovered(demo, cell_line):
    found = with_truth(demo, cell_line)
    assert stats.auroc(found["real"], found["probability"]) > 0.72
    hubs = demo["hub_enhancers"].filter(cell_line=cell_line)["enhancer_id"]
    assert hubs.is_in(demo.truth(f"{cell_line}.hubs")["enhancer_id"].implode()).mean() > 0.4  # chance is 0.1
    factors = demo["cell_line_tfs"].filter("specific", cell_line=cell_line)
    assert demo.truth(f"{cell_line}.motif")["tf"].item() in factors["tf"] and factors.height <= 30


def test_mvm_probabilities_are_calibrated(demo):
    found = pl.concat(with_truth(demo, cell_line) for cell_line in CELL_LINES)
    bins = found.group_by((pl.col("probability") * 10).floor()).agg(
        pl.len(), error=(pl.col("probability") - pl.col("real")).mean().abs()
    )
    assert np.average(bins["error"], weights=bins["len"]) < 0.06


def test_hardly_a_loop_is_left_without_a_contact(demo):
    assert (loop_sums(Project.open(None, demo.root)) < 0.5).mean() < 0.02


def test_shuffled_labels_fall_to_chance(demo):
    project = Project.open(None, demo.root)
    examples = examples_of(project, "SimA")
    windows, order = examples.windows, np.random.default_rng(0).permutation(examples.windows.index.count)
    # The loops are labels too, so all are shuffled at once, by dealing each enhancer another's data.
    dealt = replace(
        windows, codes=windows.codes[order], means=windows.means[order], running_sum=0 * windows.running_sum
    )
    _, training, tested = next(evaluation.splits(replace(examples, windows=dealt), "chromosome", 3, 0))
    model = chosen_model.fit(project.study.contacts.recipe, training, Fitting("", 0))
    assert stats.auroc(
        examples.label[tested], model.predict(dealt, *windows.index.ends(examples.keys[tested]))
    ) == pytest.approx(0.5, abs=0.06)
    assert demo["contact_accuracy"].filter(model="multi_instance")["auroc"].min() > 0.7


def test_predictions_are_validated_and_hubs_are_active(demo):
    shares = demo["co_opening_shares"].pivot("predicted", index="cell_line", values="share")
    assert (shares["true"] > shares["false"]).all()
    assert demo["validation_overlap"]["p_value"].max() < 0.01
    assert demo["hub_activity_tests"].filter(pl.col("against").str.contains("non_hubs"))["p_value"].max() < 0.001


def test_causal_variants_and_their_genes_rank_first(demo):
    truth = demo.truth("causal")
    chosen = truth.join(demo["esnps"].filter(rule="best_per_seed"), "seed", "left")
    assert (chosen["snp"] == chosen["snp_right"]).sum() > 0.5 * truth.height  # chance is about 1 in 23
    first = truth.join(demo["variant_targets"].filter(rank=1), "seed")
    nearest = truth.join(demo["snp_genes"], "snp")
    assert (first["gene"] != first["gene_right"]).sum() < 0.7 * (nearest["gene"] != nearest["gene_right"]).sum()
    assert first["contact_change"].abs().max() > 0 and first["ref"].null_count() == 0


def test_the_planted_motifs_genes_and_disease_come_out_on_top(demo):
    motifs = demo["motif_enrichment"].filter(snp_set="eSNP", against="gSNP", flank=1000).row(0, named=True)
    assert motifs["family"] in jaspar().filter(pl.col("tf").is_in(HEART_TFS))["family"] and motifs["q_value"] < 0.05
    assert demo["disease_enrichment"].filter(snp_set="eSNP")["term"][0] == DISEASE
    assert (
        demo["expression_tests"].filter(measure="correlation", snp_set="eSNP", against="gSNP")["p_value"].item() < 0.05
    )
    assert demo["seed_distance_test"]["p_value"].item() < 0.05


def test_the_tissue_model_beats_the_reference_tracks_peaks(demo):
    assert demo["tissue_accuracy"].filter(model="multiscale")["auroc"].min() > 0.85
    found = demo["enhancer_recovery"].filter(coverage_of="P300 peaks")
    assert (
        found.filter(method="multiscale")["recovered"].sum()
        > 1.5 * found.filter(method="P300 peaks")["recovered"].sum()
    )
    assert found.group_by("split").agg(pl.col("windows").n_unique())["windows"].max() == 1
    assert demo["bound_negatives"].filter(model="multiscale").sort("status")["share_rejected"].diff()[1] < -0.5


def test_scoring_pairs_keeps_their_order_and_notes_those_it_cannot(demo, tmp_path):
    places = demo["enhancers"].select("enhancer_id", "chrom", pl.col("start") + 900, pl.col("end") - 900)
    tested = demo["contact_heldout"].filter(cell_line="SimA", model="density").sample(400, shuffle=True, seed=0)
    one, other = (
        tested.join(places, left_on=end, right_on="enhancer_id", maintain_order="left").select(
            pl.col("chrom", "start", "end").name.suffix(end)
        )
        for end in PAIR
    )
    (path := tmp_path / "pairs.bedpe").write_text(
        other.hstack(one).write_csv(separator="\t", include_header=False) + "chr1\t5000\t5100\tchr2\t5000\t5100\n"
    )
    own, borrowed = (
        table_of(cli("score", "pairs", path, "--results", demo.root, "--cell-line", "SimA", *more))
        for more in ([], ["--model-from", "SimB"])
    )
    assert own["start1"].head(400).equals(other[:, 1]) and own["note"][-1] == "joins two chromosomes"
    assert (
        stats.auroc(tested["label"], own["probability"].head(400))
        > stats.auroc(tested["label"], borrowed["probability"].head(400))
        > 0.55
    )


@pytest.mark.parametrize("kind", ["rsids", "vcf", "bed"])
def test_scoring_regions_equals_the_studys_own_scores(demo, tmp_path, kind):
    snps = (
        demo["snp_scores"]
        .join(demo["allele_motifs"].select("snp", "ref", "alt"), "snp")
        .sample(30, shuffle=True, seed=0)
    )
    row = {"rsids": "{snp}", "vcf": "{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\t.\t.", "bed": "{chrom}\t{start}\t{pos}"}[kind]
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" * (kind == "vcf")
    (path := tmp_path / "regions").write_text(
        header + "".join(row.format(**snp, start=snp["pos"] - 1) + "\n" for snp in snps.to_dicts())
    )
    found = table_of(cli("score", "regions", path, "--results", demo.root, "--tissue", "sim_heart"))
    np.testing.assert_allclose(found["probability"], snps["probability"], atol=1e-6)


def test_a_copy_scans_its_genome_and_sets_the_scan_aside_once_stale(demo, tmp_path):
    copy = Results(shutil.copytree(demo.root, tmp_path / "copy"))
    assert "Built 3 results" in cli("run", "--results", copy.root, "--select", "genome_scan").stdout
    best = copy["genome_scan"].sort("score").row(-1, named=True)
    with pyBigWig.open(str(copy.root / "exports/sim_heart.scores.bigWig")) as scores:
        assert scores.values(best["chrom"], best["start"], best["start"] + 1) == pytest.approx([best["score"]])
    loaded = [
        resource.get("path") for resource in ElementTree.parse(copy.root / "exports/igv_session.xml").iter("Resource")
    ]
    assert {"sim_heart.enhancers.bed", "SimA.contacts.bedpe", "SimB.hubs.bed", "sim_heart.eSNPs.top_n.bed"} <= set(
        loaded
    )
    assert all((copy.root / "exports" / name).stat().st_size for name in loaded)
    (copy.root / "tables/genome_scan/sim_heart.parquet").write_text("damaged")
    cli("run", "--results", copy.root)
    assert (copy.root / "outdated/exports/sim_heart.scores.bigWig").exists()
    assert "does not exist" in cli("query", "from genome_scan", "--results", copy.root, code=1).stderr


def test_contacts_are_exported_as_ucsc_interact(demo):
    exported = pl.read_csv(demo.root / "exports/SimA.contacts.interact", separator="\t", has_header=False, skip_lines=1)
    assert exported.shape == (demo["contact_network"].filter(cell_line="SimA").height, 18)
    assert set(exported[:, 3]) == {"1v1", "mvm"}
    assert exported[:, 1].equals(exported[:, 9]) and exported[:, 2].equals(exported[:, 15])
