"""The study files in `data/`, and studies on other assemblies."""

import polars as pl
import pytest

from enhancer_assets.runtime.graph import StudyGraph
from enhancer_assets.study import load_study
from enhancer_assets_tests.mirror import Mirror
from enhancer_assets_tests.servers import file_server
from enhancer_assets_tests.studies import QUICK_CONTACTS, QUICK_TISSUE, REPOSITORY, EditableStudy, Results

PAPERS = REPOSITORY / "data/papers/study.toml"


def build_quietly(study, *assets):
    study.build(assets)
    return study.results


@pytest.mark.parametrize(("name", "asset"), [("contacts", "hub_enhancers"), ("gwas", "variant_targets")])
def test_an_example_gives_what_it_promises(name, asset):
    assert asset in StudyGraph(load_study(REPOSITORY / f"data/{name}.toml")).declared


def test_the_papers_study_runs_against_a_mirror(small_inputs, tmp_path, in_process):
    study = EditableStudy(tmp_path / "study.toml", Results(tmp_path / "results"))
    with file_server() as server:
        mirror = Mirror(small_inputs, load_study(PAPERS), server.url)
        server.files = mirror.files()
        study.path.write_text(mirror.redirected(PAPERS.read_text()))
        study.edit("[contacts]\n", "[contacts]\n" + QUICK_CONTACTS)
        study.edit("[tissues.heart]\n", "[tissues.heart]\n" + QUICK_TISSUE)
        assert all(source.location.startswith(server.url) for source in load_study(study.path).sources)
        results = build_quietly(study, "hub_activity_tests", "validation_overlap", "variant_targets", "rejected_rows")

    assert results["hub_enhancers"]["cell_line"].n_unique() == 7
    single = results["enhancer_pairs"].filter(cell_line="MyLa", kind="1v1").select("enhancer1", "enhancer2")
    assert set(mirror.named_pairs()) < set(single.rows())
    assert results["enhancer_activity"]["experiments"].max() > 1
    causal = pl.read_csv(small_inputs / "truth/causal.tsv", separator="\t")
    assert set(causal.select("seed", "snp").rows()) <= set(results["ld_proxies"].select("seed", "proxy").rows())
    assert results["variant_targets"]["seed"].n_unique() == causal.height
    assert results["rejected_rows"].is_empty()


def test_a_mouse_study_takes_its_chromosomes_and_elements_from_its_own_files(small, in_process):
    human = build_quietly(small, "tissue_elements")["tissue_elements"]
    small.edit('assembly = "simulated"', 'assembly = "GRCm39"')
    vista = small.file("vista.fa").read_text()
    small.file("vista.fa").write_text(vista.replace(">Human", ">Mouse") + vista.replace("| heart", "| limb"))
    results = build_quietly(small, "esnps")
    assert results["tissue_elements"].equals(human.with_columns(pl.col("element").str.replace("hs", "mm")))
    assert results["esnps"].height
