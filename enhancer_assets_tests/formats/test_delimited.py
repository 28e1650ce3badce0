import gzip
import io
import zipfile

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from enhancer_assets.contacts.pairs import distinct_loops
from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.loops import ANCHORS

LOOPS = [
    ("chr1", 100000, 105000, "chr1", 200000, 205000),
    ("chr2", 1000, 2000, "chr2", 50000, 51000),
    ("chrX", 300, 900, "chrX", 7000, 8000),
]
CLEAN = "".join("\t".join(map(str, row)) + "\n" for row in LOOPS)
HEADER = "chr1\tx1\tx2\tchr2\ty1\ty2\n"


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("loops.txt", content)
    return buffer.getvalue()


def loops_of(parsed):
    return distinct_loops([parsed.table]).select(ANCHORS).rows()


SAVED_AS = {
    "a header that starts with chr1": HEADER + CLEAN,
    "comments": "# made by a caller\n#" + HEADER + CLEAN + "# end\n",
    "track and browser lines": 'browser position chr1:1-100\ntrack name="my loops"\n' + CLEAN,
    "a title": "Table S2. Loops at 5 kb\n\n" + HEADER + CLEAN,
    "joined with cat": HEADER + CLEAN + HEADER + CLEAN,
    "spaces": CLEAN.replace("\t", " "),
    "padding": CLEAN.replace("\t", " \t "),
    "aligned columns": CLEAN.replace("\t", "    "),
    "commas": CLEAN.replace("\t", ","),
    "semicolons": CLEAN.replace("\t", ";"),
    "quotes": '"' + CLEAN.replace("\t", '","').replace("\n", '"\n"')[:-1],
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "a BOM": "\ufeff" + CLEAN,
    "a trailing tab": CLEAN.replace("\n", "\t\n"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n\t\t\t\t\t\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "R's exponents": CLEAN.replace("100000", "1e+05").replace("200000", "2e+05"),
    "R's row names": HEADER + "".join(f"{n}\t{line}\n" for n, line in enumerate(CLEAN.splitlines(), 1)),
    "thousands marks": CLEAN.replace("100000", "100,000"),
    "bare chromosomes, numeric until X": CLEAN.replace("chr", ""),
    "mixed spellings": CLEAN.replace("chr1", "1", 1).replace("chr2", "Chr2").replace("chrX", "chrchrX"),
    "both directions, unsorted": "".join("\t".join(map(str, r[3:] + r[:3])) + "\n" for r in LOOPS[::-1]) + CLEAN,
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_users_save_it_gives_the_clean_result(read, content):
    parsed = read("loops", content)
    assert loops_of(parsed) == LOOPS
    assert parsed.rejected.is_empty()


anchor = st.tuples(st.integers(0, 900_000), st.integers(1, 9000)).map(lambda a: (a[0], sum(a)))


@given(
    st.lists(st.tuples(st.sampled_from(["1", "2", "X"]), anchor, anchor), min_size=1, max_size=20),
    st.sampled_from(["\t", " ", ",", ";"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
)
def test_any_loops_come_back_whatever_the_separators(read, loops, separator, ending, header):
    lines = [separator.join(map(str, (chrom, *one, chrom, *other))) for chrom, one, other in loops]
    content = ending.join([HEADER.strip().replace("\t", separator)] * header + lines)
    expected = {(f"chr{chrom}", *min(one, other), f"chr{chrom}", *max(one, other)) for chrom, one, other in loops}
    assert loops_of(read("loops", content)) == sorted(expected)


def test_lines_keep_their_numbers_across_pieces(read, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 150)
    parsed = read("loops", "# note\n" + CLEAN * 5 + "\nchr1\t9\t1\tchr1\t20\t30\n")
    assert parsed.table.height == 15
    assert parsed.rejected.rows() == [(18, "start is after end")]


def test_a_workbook_sheet_is_a_table(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "loops.xlsx") as workbook:
        workbook.add_worksheet("Notes").write_row(0, 0, ["nothing here"])
        sheet = workbook.add_worksheet("K562 loops")
        for number, row in enumerate([HEADER.split(), *LOOPS]):
            sheet.write_row(number, 0, row)
    assert loops_of(read("loops", path, sheet="K562 loops")) == LOOPS
    with pytest.raises(InputError, match="Notes, K562 loops"):
        read("loops", path)


UNREADABLE = {
    "empty": "",
    "no rows of data": HEADER,
    "truncated or damaged": gzip.compress(CLEAN.encode() * 50)[:-20],
    "part-way through line 4": CLEAN + "chr1\t100\t200\tch",
    "not UTF-8": CLEAN.encode("utf-16"),
    "is not a loop": "chr1\t100\t200\n" * 3,
    "longer than the limit": "A" * (text.MAX_LINE_BYTES + 2),
    "unpacks past the limit": gzip.compress(b"\n" * (16 << 20)) * 1000,
}


@pytest.mark.parametrize(("message", "content"), UNREADABLE.items(), ids=UNREADABLE)
def test_an_unreadable_file_says_why(read, message, content):
    with pytest.raises(InputError, match=message):
        read("loops", content)


def test_a_decimal_comma_is_read_unless_it_could_group_thousands(read):
    assert read("track", "chr1;0;10;1,5\nchr1;10;20;2,250\n").table["value"].to_list() == [1.5, 2.25]
    with pytest.raises(InputError, match="decimal or a thousands mark"):
        read("track", "chr1;0;10;1,500\nchr1;10;20;2,250\n")
