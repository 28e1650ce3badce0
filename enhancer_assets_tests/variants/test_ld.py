import numpy as np
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.variants import alleles
from enhancer_assets_tests.variants.panels import PEOPLE, POSITIONS, WRITERS, dosages_with_ld, r_squared
from enhancer_assets_tests.variants.studies import WINDOW, HitsStudy

DOSAGES = dosages_with_ld()
CATALOG = "DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tP-VALUE\n"


def study_of(folder, hits, panel="plink1", **options):
    return HitsStudy(folder, hits, WRITERS[panel](folder, DOSAGES), **options)


def expected_proxies(seed, people=slice(None)):
    near = np.flatnonzero(np.abs(POSITIONS - POSITIONS[seed]) <= WINDOW)
    found = {int(POSITIONS[other]): r_squared(DOSAGES[seed, people], DOSAGES[other, people]) for other in near}
    return {position: r2 for position, r2 in found.items() if r2 >= 0.3}


@pytest.mark.parametrize("panel", WRITERS)
def test_every_form_of_ld_gives_the_same_proxies(tmp_path, panel):
    found = study_of(tmp_path, f"snp\tchr\tpos\nrs10\t1\t{POSITIONS[10]}\nrs999\t23\t77\n", panel).proxies()
    expected = expected_proxies(10)
    assert 3 < len(expected) < 21
    assert dict(found.filter(seed="rs10").select("pos", "r2").rows()) == pytest.approx(expected, abs=1e-5)
    assert found.filter(seed="rs999").select("proxy", "chrom", "pos", "r2").rows() == [("rs999", "chrX", 77, 1.0)]
    assert found.filter(proxy="rs10").height == 1


@pytest.mark.parametrize("panel", ["plink2", "indexed vcf"])
def test_a_population_selects_samples(tmp_path, panel):
    (tmp_path / "people").write_text(
        "sample\tpop\n" + "".join(f"P{n}\t{'EUR' if n < 30 else 'AFR'}\n" for n in range(PEOPLE))
    )
    found = study_of(tmp_path, "rs10\n", panel, extra='samples = "people"\npopulation = "EUR"\n').proxies()
    assert dict(found.select("pos", "r2").rows()) == pytest.approx(expected_proxies(10, slice(30)))


def test_the_catalog_gives_one_seed_a_variant(tmp_path):
    rows = [
        "Heart rate\t\t\trs1, rs2\t1E-8",
        f"HEART failure\t1 x 1\t{POSITIONS[3]} x {POSITIONS[4]}\trs3 x rs4\t3E-971",
        "heart size\t23;23\t500;600\trs501; rs502\t2E-9",
        "Heart rate\t\t\tNR\t1E-8",
        "Heart rate\t\t\trs1\t1E-20",
        "Heart rate\t\t\trs777\t1E-8",
        "Heart rate\t\t\trs5\t0.001",
        "Heartburn\t\t\trs6\t1E-8",
        "Sj\xf6gren\t\t\trs7\t1E-8",
    ]
    study = study_of(tmp_path, (CATALOG + "\n".join(rows) + "\n").encode("latin-1"))
    found = study.seeds(["heart", "Sjögren"], ["burn"], 5e-8)
    placed = [(f"rs{n}", "chr1", POSITIONS[n]) for n in (1, 2, 3, 4, 7)]
    assert found.select("seed", "chrom", "pos").rows() == [
        *placed,
        ("rs501", "chrX", 500),
        ("rs502", "chrX", 600),
        ("rs777", None, None),
    ]
    assert found["p_value"][0] == 1e-20
    with pytest.raises(InputError, match=r"tissues\.t\.traits match no hit"):
        study.seeds(["liver"])


@pytest.mark.parametrize(
    "hits", ["rs10\n", "rsid\nRS10\n", "1\t{0}\n", "chr1:{0}\n", "CHR,BP,P\n1,{0},1e-9\n", "chr1\t{1}\t{0}\trs10\n"]
)
def test_own_hits_are_rsids_or_positions(tmp_path, hits):
    found = study_of(tmp_path, hits.format(POSITIONS[10], POSITIONS[10] - 1)).proxies()
    assert found["pos"].to_list() == list(expected_proxies(10))


def test_positions_that_disagree_with_the_panel_name_the_file(tmp_path):
    study = study_of(tmp_path, CATALOG + "".join(f"heart\t1\t{POSITIONS[n] + 900}\trs{n}\t1E-9\n" for n in range(5)))
    with pytest.raises(InputError, match=r"^hits and the LD panel p\.bed disagree on the positions of 5 of 5"):
        study.seeds()


@pytest.mark.parametrize(("base", "other"), ["AG", "GA"])
def test_alleles_are_oriented_by_the_fasta(tmp_path, base, other):
    study = study_of(tmp_path, "rs10\n", sequence=base * 10_000)
    assert set(alleles.orient(study.proxies(), study.inputs.reference.fasta).select("ref", "alt").rows()) == {
        (base, other)
    }


def test_alleles_that_the_fasta_lacks_show_another_assembly(tmp_path):
    study = study_of(tmp_path, "rs10\n", sequence="ACT" * 3400)
    with pytest.raises(InputError, match=r"^p\.bed: .* lack the FASTA's base"):
        alleles.check_panels(study.panels, study.seeds(), study.inputs.reference.fasta, None)


@pytest.mark.parametrize("name", ["p.bed", "p.bim"])
def test_a_truncated_panel_is_an_error(tmp_path, monkeypatch, name):
    def write_then_cut(folder, dosages, write=WRITERS["plink1"]):
        written, content = write(folder, dosages), (folder / name).read_bytes()
        (folder / name).write_bytes(content[: content.rfind(b"\n", 0, -1) + 1 if name == "p.bim" else -7])
        return written

    monkeypatch.setitem(WRITERS, "plink1", write_then_cut)
    with pytest.raises(InputError, match=r"^p\.bed: .*truncated"):
        study_of(tmp_path, "rs10\n")
