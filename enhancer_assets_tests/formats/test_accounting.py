import polars as pl
import pytest

from enhancer_assets.assets.data_quality import input_files, rejected_rows
from enhancer_assets.assets.files import AllFiles
from enhancer_assets.formats.accounting import Reading, few_rejected
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.study import Source
from enhancer_assets_tests.formats.conftest import GENOME
from enhancer_assets_tests.studies import Results, cli

HEADER = "chr1 x1 x2 chr2 y1 y2 fdr\n"
KEPT, CUT = "chr1 1 9 chr1 20 29 0.01\n", "chr1 1 9 chr1 20 29 0.5\n"
ELSEWHERE, FAULTY = "chr2 1 9 chr2 20 29 0.01\n", "chr1 9 1 chr1 20 29 0.01\n"


@pytest.fixture
def reading(read):
    def of(content, kind="loops", label="mine"):
        parsed = read(kind, HEADER * (kind == "loops") + content, Genome.covering("hg19", GENOME.lengths, ("1",)))
        return Reading(Source(path=label, kind=kind), parsed, parsed.table.height, "")

    return of


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CUT * 2, "keeps none of its 2 rows (2 q above 0.05)"),
        (ELSEWHERE, "keeps none of its 1 rows"),
        (KEPT + CUT * 2, "loses 2 of its 3 rows"),
        (KEPT * 2 + CUT * 2 + FAULTY, "loses 3 of its 5 rows"),
        (KEPT * 4 + FAULTY, "1 of its 5 rows are rejected"),
    ],
)
def test_a_file_that_keeps_none_or_loses_many_is_never_ok(reading, content, warning):
    files = AllFiles(lambda: [reading(KEPT, label="sound"), reading(content)])
    passed, said = few_rejected(input_files(None, all_files=files))
    assert not passed and said.startswith("mine: ") and warning in said


def test_other_chromosomes_are_no_loss(reading):
    assert not reading(KEPT + CUT * 2 + FAULTY + ELSEWHERE * 20).warnings


def test_a_list_of_gaps_may_be_full_of_unplaced_contigs(reading):
    content = "chr1 5000 5100\nchrUn_1 1 9\n"
    assert not reading(content, "regions").warnings and reading(content, "enhancers").warnings


def test_the_check_and_both_tables_count_the_same_rejected_rows(reading):
    loops, hits = reading(KEPT * 30 + FAULTY), reading("rs1\n" * 30, "hits", "hits")
    seeds = pl.DataFrame({"seed": "rs1", "source": "hits", "line": [1, 1, 2], "pos": [None, None, 5]})
    files = AllFiles(lambda: [loops, loops, hits])
    table = input_files(seeds, all_files=files)
    assert table.select("kept", "rejected").rows() == [(30, 1), (29, 1)]
    assert rejected_rows(seeds, all_files=files)["source"].to_list() == ["hits", "mine"]
    assert few_rejected(table) == (True, "2 rows are rejected in all, and no input has a warning")


def test_check_run_and_the_report_show_columns_and_warnings(tmp_path):
    files = {
        "sizes": "chr1 900000\n",
        "enhancers.bed": "chr1 5000 5100\nchr1 50000 50100\n",
        "loops.txt": HEADER + "chr1 5000 5100 chr1 50000 50100 0.01\n" + CUT * 2,
        "study.toml": '[genome]\nassembly = "mine"\nchrom_sizes = "sizes"\n[contacts]\nenhancers = "enhancers.bed"\n'
        '[cell_lines.A]\nloops = { path = "loops.txt", columns = { q = 7 } }\n',
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    options = ["--study", tmp_path / "study.toml", "--results", tmp_path / "results"]
    warning = "loops.txt: it loses 2 of its 3 rows"
    checked = cli("check", *options, code=1).stdout  # one loop is too few to train on
    assert "q = fdr" in checked and f"WARNING: {warning}" in checked
    assert f"WARNING: {warning}" in cli("run", *options, "--select", "rejected_rows").stdout
    assert warning in (tmp_path / "results/report.html").read_text()
    assert "q = fdr" in Results(tmp_path / "results")["input_files"].filter(kind="loops")["columns_read"].item()
