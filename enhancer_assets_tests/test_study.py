import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.study import load_study, results_path

BASE = (
    '[genome]\nassembly = "hg19"\nfasta = "g.fa"\n[contacts]\nenhancers = "e.bed"\n[cell_lines.A]\nloops = "a.bedpe"\n'
)


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "mine.toml").write_text(text)
        return load_study(tmp_path / "mine.toml")

    return from_text


def test_a_file_is_a_path_a_url_a_list_or_a_table(load, tmp_path):
    study = load(BASE + 'validation = ["v.bedpe", { path = "https://example.org/w", min_count = 2 }]\n')
    assert study.name == "mine"
    assert [(file.location, file.min_count) for file in study.cell_lines["A"].validation] == [
        (str(tmp_path / "v.bedpe"), None),
        ("https://example.org/w", 2),
    ]


def test_the_papers_preset_yields_to_keys_that_are_given(load):
    settings = load(BASE + '[contacts.encontact]\npreset = "paper"\nepochs = 5\n').contacts.encontact
    assert (settings.filters, settings.width, settings.pool, settings.units, settings.dense, settings.epochs) == (
        1024,
        40,
        20,
        100,
        925,
        5,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + 'validaton = "v"\n', r"cell_lines\.A: unknown key `validaton`: did you mean `validation`"),
        (BASE.replace("cell_lines.A", 'cell_lines."../x"'), r"'\.\./x' cannot be a name"),
        (BASE + '[cell_lines.a]\nloops = "b"\n', "differ only in letter case"),
        (BASE + "[contacts.encontact]\nepochs = 0\n", r"contacts\.encontact\.epochs"),
        (BASE.replace('fasta = "g.fa"\n', ""), "give `fasta` or `chrom_sizes`"),
        (BASE + '[tissues.t]\nvalidated = "v"\ntracks.a = "a"\ncell_lines = ["B"]\n', "names 'B'"),
        (BASE + "oops\n", "not valid TOML"),
    ],
)
def test_a_fault_names_its_key(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_no_name_leads_out_of_the_results_folder():
    assert results_path("../../x").parts == ("results", "_._.._x")
