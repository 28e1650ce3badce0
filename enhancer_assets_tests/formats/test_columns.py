import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats.columns import read_table
from enhancer_assets.formats.parsed import InputFile
from enhancer_assets.formats.roles import REGIONS
from enhancer_assets.study import Source
from enhancer_assets_tests.formats.conftest import GENOME


@pytest.fixture
def table(tmp_path):
    def of(text, **columns):
        (path := tmp_path / "table").write_text(text)
        return read_table(InputFile(Source(path=str(path), columns=columns), path, GENOME), REGIONS)

    return of


def test_the_study_outranks_the_header_which_outranks_position(table):
    text = "chr\tstart\tend\tlabel\tID\nchr1\t1\t2\ta\tb\n"
    assert table(text).column("name", otherwise=3) == 4
    assert table(text, name="label").column("name") == table(text, name=4).column("name") == 3
    assert table("chr1\t1\t2\ta\n").column("name", otherwise=3) == 3


def test_a_column_named_for_one_role_is_not_taken_for_another_by_its_place(table):
    assert table("x\tchr\tstart\tend\n5\tchr1\t1\t2\n").column("name", otherwise=3) is None


def test_a_row_of_units_under_the_header_is_not_the_header(table):
    assert table("name\tchr\tstart\tend\n-\t-\tbp\tbp\na\tchr1\t1\t2\n").has("name", "chrom", "start", "end")


def test_the_result_records_the_columns_taken(table):
    rows = table("Chr\tfrom\tto\nchr1\t1\t2\n", start="from")
    assert [rows.needed("chrom"), rows.needed("start")] == [0, 1]
    assert rows.parsed("BED", rows.cells).columns == {"chrom": "Chr", "start": "from"}


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"nmae": "a"}, "unknown role `nmae`.*name"), ({"name": "z"}, "'z'.*are a, b"), ({"name": 3}, "no such column")],
)
def test_a_mistake_in_columns_is_named(table, columns, message):
    with pytest.raises(InputError, match=message):
        table("a\tb\n1\t2\n", **columns)


def test_a_source_with_columns_is_hashable():
    assert len({Source(path="a", columns={"p": "x", "pos": 2}), Source(path="a", columns={"pos": 2, "p": "x"})}) == 1
