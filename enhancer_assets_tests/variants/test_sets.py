import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact, pearsonr

from enhancer_assets.formats.fasta import index_fasta
from enhancer_assets.formats.motifs import motif_table
from enhancer_assets.genome.sequence import Fasta, encode, one_hot
from enhancer_assets.variants import changes, effects, expression, gene_sets, set_motifs, snp_sets, targets
from enhancer_assets.variants.contact_evidence import ContactEvidence
from enhancer_assets_tests.contacts.examples import enhancers_at, loops_of

SCORED = pl.DataFrame(
    [
        ("a", "a", 500_000, 1.0, 0.1),
        ("a", "x", 520_000, 0.9, 0.9),
        ("a", "y", 530_000, 0.5, 0.9),
        ("b", "b", 9_000_000, 1.0, 0.7),
        ("b", "z", 9_000_500, 0.4, 0.2),
    ],
    ["seed", "snp", "pos", "r2", "probability"],
    orient="row",
).with_columns(chrom=pl.lit("chr1"))
GENES = pl.DataFrame(
    {"gene_id": ["near", "looped", "beyond"], "chrom": "chr1", "tss": [570_000, 800_000, 1_400_000]}
).with_columns(gene="gene_id")


def test_both_rules_choose_as_the_paper_does():
    chosen = snp_sets.best_set(SCORED, "probability", 0.8, 3)
    assert chosen.select("rule", "snp").rows() == [
        ("best_per_seed", "x"),
        ("top_n", "x"),
        ("top_n", "y"),
        ("top_n", "b"),
    ]
    assert snp_sets.seed_set(SCORED)["snp"].to_list() == ["a", "b"] * 2
    assert "too few" in snp_sets.seed_distance_test(SCORED, 0.8)["note"].item()


def test_no_set_is_filled_up_with_snps_that_nothing_speaks_for():
    signal = SCORED.with_columns(signal=pl.Series([0, 4, 0.5, 0, 0], dtype=pl.Float64))
    assert snp_sets.best_set(signal, "signal", 0, 500).select("rule", "snp").rows() == [
        ("best_per_seed", "x"),
        ("top_n", "x"),
        ("top_n", "y"),
    ]
    for minimum, expected in ((0.8, ["x", "y", "b"]), (0.15, ["x", "y", "b", "z"])):
        chosen = snp_sets.best_set(SCORED, "probability", minimum, 500, floor=snp_sets.EVEN_ODDS)
        assert chosen.filter(rule="top_n")["snp"].to_list() == expected


def test_motifs_are_tested_on_sets_of_unequal_size_and_an_empty_set_gets_a_note(tmp_path):
    # Both words have the same GC content. The first 10 SNPs lie in the site, and the next 40 do not.
    stretches = [f"{'AC' * 300}{word}{'AC' * 300}" for word in ["TGATAAGG"] * 10 + ["GGGTTTAA"] * 40]
    (tmp_path / "g.fa").write_text(">1\n" + "".join(stretches) + "\n")
    snps = pl.DataFrame({"pos": 604 + 1208 * np.arange(50)}).with_columns(
        snp=pl.col("pos").cast(pl.String), chrom=pl.lit("chr1"), score=1.0
    )
    tested = set_motifs.enrichment_between(
        {"eSNP": snps[:10], "gSNP": snps[10:], "pSNP": snps.clear()},
        Fasta([index_fasta(tmp_path / "g.fa", tmp_path / "index")]),
        motif_table([("Site", "Site", "Site", one_hot(encode(["TGATAAGG"]))[0])]),
        np.random.default_rng(0),
    )
    unequal = tested.filter(snp_set="eSNP", against="gSNP")
    assert unequal.select("sequences", "with_site", "background_with_site").rows() == [(10, 10, 0)] * 2
    assert unequal["p_value"][0] == pytest.approx(fisher_exact([[10, 0], [0, 10]], "greater").pvalue)
    assert tested["note"].str.contains("too few to test: 0").sum() == 4
    assert set_motifs.by_family(tested).height == 2


def test_overlapping_flanks_count_once():
    snps = SCORED.with_columns(score="probability")
    assert sorted(set_motifs.separate_flanks(snps, 1000)["snp"]) == ["a", "b", "x", "y"]
    assert set_motifs.separate_flanks(snps, 20).height == 5


def test_correlation_equals_scipys_and_is_null_for_a_flat_profile():
    dnase, level = [1.0, 5, 2, 8, 3], [2.0, 4, 1, 9, 9]
    profiles = pl.DataFrame({"snp": ["x", "y"], "dnase": [dnase, [0.0] * 5]})
    table = pl.DataFrame({"key": ["g"], "gene_id": ["g"], "expression": [level]})
    found = expression.with_correlation(pl.DataFrame({"snp": ["x", "y"], "gene_id": "g"}), profiles, table)[
        "correlation"
    ]
    assert found.to_list() == [pytest.approx(pearsonr(dnase, level).statistic), None]


def test_disease_enrichment_equals_fishers_test_on_its_stated_background():
    names = [f"G{n}" for n in range(120)]
    genes = pl.DataFrame({"gene_id": names, "gene": names})
    terms = pl.DataFrame({"term": ["hit", "rest"], "genes": [[*names[:10], "UNKNOWN"], names[10:100]]})
    unique = pl.concat(
        [genes[5:13].with_columns(snp_set=pl.lit("eSNP")), genes[50:52].with_columns(snp_set=pl.lit("gSNP"))]
    )
    found = gene_sets.disease_enrichment(unique, ["eSNP", "gSNP"], terms, genes)
    assert found.row(0, named=True)["background_genes"] == 100
    assert found["p_value"][0] == pytest.approx(fisher_exact([[5, 3], [5, 87]], "greater").pvalue)
    assert found["p_value"][-1] is None and "too few" in found["note"][-1]


def contact_evidence(counted):
    enhancers = enhancers_at([("chr1", 520_000), ("chr1", 1_100_000)])
    loops = loops_of(
        [
            ("chr1", 519_000, 521_000, "chr1", 799_000, 801_000),
            ("chr1", 1_099_000, 1_101_000, "chr1", 1_399_000, 1_401_000),
        ]
    )
    one, other = enhancers["enhancer_id"]
    tables = (loops, pl.DataFrame({"enhancer1": [one], "enhancer2": [other]}), pl.DataFrame({"enhancers": [[one]]}))
    return ContactEvidence(enhancers, *(table.with_columns(cell_line=pl.lit("K562")) for table in tables), counted)


def test_only_the_tissues_own_cell_lines_move_a_rank():
    plain, shown, counted = (
        targets.rank_targets(SCORED, GENES, contacts, None, None).filter(seed="a")
        for contacts in (None, contact_evidence([]), contact_evidence(["K562"]))
    )
    assert shown.select(plain.columns).equals(plain) and plain.select("snp", "gene").row(0) == ("x", "near")
    assert shown.filter(snp="x", gene="looped").select("direct_loop", "direct_loop_in", "hub_in").row(0) == (
        False,
        "K562",
        "K562",
    )
    assert counted.select("snp", "gene", "direct_loop", "is_hub").row(0) == ("x", "looped", True, True)
    assert counted.filter(gene="beyond").select("snp", "via_contact").rows() == [("x", True)]


def test_an_allele_that_breaks_a_site_loses_its_motif(tmp_path):
    (tmp_path / "g.fa").write_text(">1\n" + "C" * 50 + "TGATAAGG" + "C" * 50 + "\n")
    motifs = motif_table(
        (name, name, name, one_hot(encode([site]))[0]) for name, site in (("Old", "TGATAAGG"), ("New", "CCTTGTCA"))
    )
    snps = pl.DataFrame({"snp": ["in", "out"], "chrom": "chr1", "pos": [54, 60], "ref": ["T", "C"], "alt": ["C", "A"]})
    found = effects.motif_changes(snps, Fasta([index_fasta(tmp_path / "g.fa", tmp_path / "index")]), motifs)
    assert found.select("motifs_lost", "motifs_gained").rows() == [("Old", "New"), (None, None)]


def test_changes_are_since_the_build_before():
    def state(*items):
        return pl.DataFrame({"kind": "seed", "item": items})

    second = changes.since(state("b", "c"), changes.since(state("a", "b"), None))
    assert second.select("item", "change").rows() == [("c", "came"), ("a", "went"), ("b", "kept")]
    assert changes.since(state("b", "c"), second)["change"].to_list() == ["kept", "kept"]
