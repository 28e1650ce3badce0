"""Which hits become seeds, and what the user is told of the rest."""

import polars as pl
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.variants import alleles
from enhancer_assets.variants.hit_filters import HitFilter
from enhancer_assets_tests.studies import Results, cli
from enhancer_assets_tests.variants.panels import WRITERS, dosages_with_ld
from enhancer_assets_tests.variants.studies import HitsStudy

OWN = "rsid,chr,pos,p,Disease\nrs1,1,400,1e-9,Gout\nrs2,1,600,5e-8,QT\nrs3,1,800,NA,Long QT\nrs4,1,1000,0.2,QRS\n"
CATALOG = "DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tP-VALUE\nGout\t1\t100\trs1\t1E-9\n"


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["rs1", "rs2", "rs3", "rs4"]),
        ({"traits": ["qt"]}, ["rs2", "rs3"]),
        ({"excluded": ["qt"]}, ["rs1", "rs4"]),
        ({"max_p": 5e-8}, ["rs1", "rs2"]),
        ({"traits": ["Q"], "excluded": ["QRS"], "max_p": 0.5}, ["rs2"]),
    ],
)
def test_each_filter_applies_and_the_rest_are_counted(tmp_path, filters, expected):
    study = HitsStudy(tmp_path, OWN)
    assert study.seeds(**filters)["seed"].to_list() == expected and study.verdict(**filters)[0]
    assert sum(study.selection(**filters).left_out.values()) == 4 - len(expected)


@pytest.mark.parametrize(
    ("filters", "key"),
    [({"traits": ["x"]}, "t.traits"), ({"excluded": ["x"]}, "t.exclude_traits"), ({"max_p": 0.1}, "gwas.max_p")],
)
def test_a_filter_with_no_column_is_an_error(tmp_path, filters, key):
    beside = HitsStudy(tmp_path, OWN).hits.with_columns(source=pl.lit("other"))
    study = HitsStudy(tmp_path, "rs1\nrs2\n")
    assert study.seeds().height == 2
    with pytest.raises(InputError, match=rf"^hits: .*{key} is set, but no column .* columns = "):
        HitFilter("tissues.t", **filters).apply([beside, study.hits])


@pytest.mark.parametrize(
    ("hits", "filters", "said"),
    [
        (OWN, {"max_p": 1e-20}, "no hit in hits reaches gwas.max_p: the lowest P-value is 1e-09"),
        (OWN, {"excluded": ["q", "gout"]}, "no hit in hits is for the traits"),
        ("SNP,P\n1:5,1e-9\n1:6,NA\n1:7,NA\n", {"max_p": 0.1}, "2 of 3 hits in hits have no P-value"),
        (CATALOG + "QT\t1\t200\trs2\t1E-9\n", {}, "set tissues.t.traits"),
        ("rs1\nrs2\n", {}, "most hits have no position"),
        ("chr5:100\n", {}, "1 outside the study's chromosomes"),
    ],
)
def test_a_file_that_loses_its_hits_is_not_ok(tmp_path, hits, filters, said):
    study = HitsStudy(tmp_path, hits, WRITERS["plink1"](tmp_path, dosages_with_ld()) if "rs1\n" not in hits else ())
    passed, account = study.verdict(**filters)
    assert not passed and said in account
    assert study.proxies()["seed"].n_unique() == study.seeds()["pos"].count()


def test_a_catalog_of_one_trait_needs_no_filter(tmp_path):
    assert HitsStudy(tmp_path, CATALOG).seeds()["seed"].to_list() == ["rs1"]


def test_rows_are_one_seed_unless_their_alleles_differ(tmp_path):
    rows = ["1:100,0.5", "1:100:T:C,1e-9", "rs1;1:100:A:G,0.1", "1:100:A:C,0.2", "1:300:AT:A,0.1", "1:300:A:AG,0.2"]
    found = HitsStudy(tmp_path, "\n".join(["SNP\tP", *rows, ""]).replace(",", "\t")).seeds()
    assert found.select("seed", "p_value").rows() == [
        ("chr1:100", 0.2),
        ("rs1", 1e-9),
        ("chr1:300", 0.1),
        ("chr1:300:A:AG", 0.2),
    ]


def test_hits_whose_alleles_the_fasta_lacks_show_another_assembly(tmp_path):
    study = HitsStudy(tmp_path, "".join(f"1:{at}:C:G\n" for at in range(100, 120)))
    with pytest.raises(InputError, match=r"^hits: 20 of 20 variants lack the FASTA's base"):
        alleles.check_panels([], study.seeds(), study.inputs.reference.fasta, None)


@pytest.mark.parametrize(
    ("hits", "mark", "held"), [("rs1\n1:600\nrs777\n", "", 2), ("1:400\n1:601\n1:801\n", "WARNING: ", 1)]
)
def test_check_and_run_say_how_many_hits_the_panel_holds(tmp_path, hits, mark, held):
    HitsStudy(tmp_path, hits, WRITERS["plink1"](tmp_path, dosages_with_ld()))
    for name in "va":
        (tmp_path / name).write_text("chr1\t100\t1100\n")
    where = ["--study", tmp_path / "s.toml", "--results", tmp_path / "results"]
    for printed in (cli("run", *where, "--select", "gwas_seeds").stdout, cli("check", *where, code=1).stdout):
        (line,) = (line for line in printed.splitlines() if "3 seeds" in line)
        assert f"the LD panel holds {held}" in line and ("WARNING" in line) == bool(mark)
    assert Results(tmp_path / "results")["gwas_seeds"]["panel_id"].count() == held
