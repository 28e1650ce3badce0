"""The one reader of delimited text: it finds the separator, the header and the first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import fastexcel
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text

_SAMPLE_LINES = 200
_MAX_COLUMNS = 20_000
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_NOT_DATA = r"^(#|(track|browser)(\s|$))"
_VALUE = re.compile(
    r"[-+]?[\d.,' \u00a0\u202f]*\d([eE][-+]?\d+)?|rs\d+.*|[\w.]+[:,]\d[\d,]*\b.*|(chr\w+|\w\w?)[_-]\d+[_-]\d{3,}"
    r"|\w+?[:_-]\d+[_-][ACGT]+[_/-][ACGT]+.*",
    re.IGNORECASE,
)
_WHOLE = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+"
_LOCUS = rf"^([^:, ]+?)[:,_-]({_WHOLE})[-–:,_]({_WHOLE})(?:[:(|,_][^0-9].*)?$"
_GROUPED = r"^\d{1,3}([, \u00a0\u202f']\d{3})+$|^\d{1,3}(\.\d{3}){2,}$"


def plain_name(name: str) -> str:
    """A column's name without case or punctuation: `#Q-Value` is `qvalue`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


@dataclass(frozen=True)
class Rows:
    header: list[str]  # empty if the file has none
    cells: pl.DataFrame  # `line`, then the fields as text, named "0", "1", ...
    separator: str

    @property
    def width(self) -> int:
        return self.cells.width - 1

    def find(self, *names: str) -> int | None:
        """The column of the first of these plain names that the header has."""
        plain = [plain_name(name) for name in self.header[: self.width]]
        return next((plain.index(name) for name in names if name in plain), None)

    def require(self, *names: str) -> int:
        if (column := self.find(*names)) is None:
            raise InputError(f"it has no column named `{names[0]}`. Check its header.")
        return column

    def text(self, column: int | None) -> pl.Expr:
        return pl.lit(None, pl.String) if column is None or column >= self.width else pl.col(str(column))

    def number(self, column: int | None) -> pl.Expr:
        """A column as floats, null where it is not a number."""
        cell = self.text(column)
        if self._has_text(column):
            grouped = pl.col(str(column)).str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
            commas = self.cells.filter(pl.col(str(column)).str.contains(r"^-?\d+,\d+([eE][-+]?\d+)?$"))
            if self.cells.select(cell.str.contains(r"^-?[\d,]*\d\.\d").any()).item():
                cell = (
                    pl.when(cell.str.contains(r"^-?\d{1,3}(,\d{3})+(\.\d+)?$"))
                    .then(cell.str.replace_all(",", ""))
                    .otherwise(cell)
                )
            elif commas.height and commas.select(grouped.all()).item():
                raise InputError(
                    f"line {commas['line'][0]}: the comma in {commas[str(column)][0]} could be a decimal or a "
                    "thousands mark. Save the file with plain numbers."
                )
            else:
                cell = cell.str.replace(",", ".")
        return cell.cast(pl.Float64, strict=False).fill_nan(None)

    def coordinate(self, column: int | None) -> pl.Expr:
        """A column as whole numbers, which may be written `1e+05` or `100,000`."""
        cell = self.text(column)
        if (
            column is None
            or not self.cells.select((cell.cast(pl.Int64, strict=False).is_null() & cell.is_not_null()).any()).item()
        ):
            return cell.cast(pl.Int64, strict=False)
        ungrouped = pl.when(cell.str.contains(_GROUPED)).then(cell.str.replace_all(r"\D", "")).otherwise(cell)
        value = ungrouped.str.replace(",", ".").cast(pl.Float64, strict=False)
        return pl.when(value == value.round()).then(value.cast(pl.Int64, strict=False))

    def interval(self, first: int, suffix: str = "") -> list[pl.Expr]:
        return [
            self.text(first).alias(f"chrom{suffix}"),
            self.coordinate(first + 1).alias(f"start{suffix}"),
            self.coordinate(first + 2).alias(f"end{suffix}"),
        ]

    def locus(self, cell: pl.Expr, suffix: str = "") -> list[pl.Expr]:
        return locus(self.cells.select(cell).to_series(), suffix)

    def mostly(self, condition: pl.Expr) -> bool:
        """Whether most of the first rows meet a condition."""
        sample = self.cells.head(_SAMPLE_LINES)
        return 2 * sample.filter(condition).height > sample.height

    def is_numeric(self, column: int) -> bool:
        return self.mostly(self.text(column).str.contains(r"^[-+]?[\d.,' \u00a0\u202f]*\d([eE][-+]?\d+)?$"))

    def holds_loci(self, column: int, tidy: Callable[[pl.Expr], pl.Expr] = lambda cell: cell) -> bool:
        cell = tidy(self.text(column))
        return self.mostly(cell.str.contains(_LOCUS) & ~cell.str.contains(_GROUPED))

    def _has_text(self, column: int | None) -> bool:
        cell = self.text(column)
        return self.cells.select((cell.cast(pl.Float64, strict=False).is_null() & cell.is_not_null()).any()).item()


def locus(cells: pl.Series, suffix: str = "") -> list[pl.Expr]:
    """Intervals written in one field, as `chr1:1,000-2,000`, `chr1,1000,2000` or `chr1_1000_2000`."""
    if cells.str.contains(r"^\w+:[0-9]+-[0-9]+$").all():  # splitting is several times faster
        chrom, *edges = cells.str.replace(":", "-", literal=True).str.split_exact("-", 2).struct.unnest()
    else:
        chrom, *edges = cells.str.extract_groups(_LOCUS).struct.unnest()
    start, end = (edge.str.replace_all(",", "", literal=True).cast(pl.Int64, strict=False) for edge in edges)
    return [pl.lit(part).alias(name + suffix) for name, part in (("chrom", chrom), ("start", start), ("end", end))]


def read_rows(
    path: Path,
    sheet: str | None = None,
    header_has: Collection[str] = (),
    all_text: bool = False,
    keep: Callable[[pl.DataFrame], pl.DataFrame] = lambda cells: cells,
    known: Collection[str] = (),
) -> Rows:
    """Reads a table, leaving out blank rows, comments, `track` and `browser` lines, titles and the header.

    The header is the first line with one of the plain names in `header_has`; failing that, of the
    full-width lines before the first that holds a number, the last with the most `known` names. In a table that is
    `all_text`, only `header_has` shows a header. `keep` thins a large file as it is read.
    """
    pieces = iter([_sheet_as_text(path, sheet)]) if _is_workbook(path, sheet) else text.pieces(path)
    sample = _sample(opening := next(pieces))
    separator = _separator([line for _, line in sample if not re.match(_NOT_DATA, line.strip('" '))])
    fields = [(n, _split(line, separator)) for n, line in sample]
    header, first_line, width = _layout(fields, header_has, all_text, known)

    frames, line, complete = [], 1, True
    for piece in chain([opening], pieces):
        cells = _cells(piece, separator, width, line)
        frames.append(keep(cells.filter(pl.col("line") >= first_line)))
        line, complete = line + piece.count("\n"), piece.endswith("\n")
    cells = pl.concat(frames)
    if header:  # files that were joined with `cat` repeat it
        repeats = [pl.col(str(i)).eq_missing(name or None) for i, name in enumerate(header[: min(width, 3)])]
        cells = cells.filter(~pl.all_horizontal(repeats))
    if cells.is_empty():
        raise InputError("it has no rows of data. Fetch or write it again.")
    if not complete:
        _refuse_cut_off_ending(cells, line)
    return Rows(header, cells, separator)


def _sample(opening: str) -> list[tuple[int, str]]:
    """The comments at the top, and the first lines after them."""
    sample, others, number, position = [], 0, 1, 0
    for match in re.finditer(r'(?m)^[ \t,;"]*[^\s,;"].*', opening):
        number, position = number + opening.count("\n", position, match.start()), match.start()
        sample.append((number, match[0]))
        if (others := others + (not match[0].startswith("#"))) >= _SAMPLE_LINES:
            break
    return sample


def _split(line: str, separator: str) -> list[str]:
    if separator in ",;":
        fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator if separator == "\t" else None)
    fields = [field.strip().strip('"').strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(lines: list[str]) -> str:
    if not lines:
        raise InputError("it has no rows of data. Fetch or write it again.")
    # Coordinates with only spaces between them settle it, whatever tabs or commas the lines also hold.
    if sum(bool(re.match(r"\s*[\w.]+( +\d+\s|\t\d+ )\s*\d{4,}(\s|$)", line)) for line in lines) > 1:
        return " "
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return "\t"
    if 2 * sum(bool(re.match(r"\s*[\w.]+:\d+(,\d{3})+-[\d,]+( |$)", line)) for line in lines) >= len(lines):
        return " "  # the commas are thousands marks

    def regularity(separator: str) -> tuple[bool, bool, int]:
        ((width, count),) = Counter(len(_split(line, separator)) for line in lines).most_common(1)
        return width > 1 and 3 * count >= 2 * len(lines), separator != " " and width > 2, width

    best = max(";, ", key=regularity)
    return best if regularity(best)[2] > 1 else " "


def _layout(
    sample: list[tuple[int, list[str]]], header_has: Collection[str], all_text: bool, known: Collection[str]
) -> tuple[list[str], int, int]:
    """The header, the line on which data starts, and the number of columns."""
    body = [(n, fields) for n, fields in sample if fields and not re.match(_NOT_DATA, fields[0])]
    widths = Counter(len(fields) for _, fields in body)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)

    def is_data(fields: list[str]) -> bool:
        values = [bool(_VALUE.fullmatch(field)) for field in fields]
        if len(fields) != usual:  # a title may hold a number too
            return len(fields) > 2 and values[1] and values[2]
        return all_text or any(values)

    named = [(n, f) for n, f in sample if len(f) >= min(usual, 2) and set(map(plain_name, f)) & set(header_has)]
    first_line = next((n for n, fields in body if is_data(fields)), sample[-1][0] + 1)
    if named and (all_text or named[0][0] <= first_line):
        first_line, header = named[0][0] + 1, named[0][1]
    else:
        above = [f for n, f in sample if n < first_line and len(f) >= max(usual - 1, 2)]
        above = [f for f in above if not re.match(r"##|track\b|browser\b", f[0]) and f != ["#"]]
        header = max(
            reversed(above),
            # A remark may hold one such word by chance.
            key=lambda f: (sum(plain_name(name) in known for name in f) // 2, not f[0].startswith("#")),
            default=[],
        )
    header = header[1:] if header[:1] == ["#"] else header
    width = max([len(fields) for n, fields in body if n >= first_line] + [len(header), 1])
    if width > _MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, past the limit of {_MAX_COLUMNS:,}. Keep only those needed.")
    if header and all(len(fields) == len(header) + 1 for n, fields in body if n >= first_line):
        header = ["", *header]  # R writes no name over its row names
    return header, first_line, width


def _cells(piece: str, separator: str, width: int, first_line: int) -> pl.DataFrame:
    if separator == " ":
        spaced = pl.Series([piece]).str.replace_all(r"(?m)^[ \t]+", "").str.replace_all(r"[ \t]+", "\t")
        piece, separator = spaced.item(), "\t"
    elif separator != "\t":
        piece = re.sub(f'{separator} +"', f'{separator}"', piece)
    try:
        cells = pl.read_csv(
            piece.encode(),
            separator=separator,
            has_header=False,
            schema={str(column): pl.String for column in range(width)},
            quote_char=None if separator == "\t" else '"',
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.ComputeError:
        raise InputError("a quotation mark is not closed. Mend it, or save the file with tabs.") from None
    if " " in piece or '"' in piece or "\u00a0" in piece:
        cells = cells.with_columns(pl.all().str.strip_chars(' "\u00a0').replace("", None))
    is_data = pl.any_horizontal(pl.exclude("line").is_not_null()) & ~pl.col("0").str.contains(_NOT_DATA).fill_null(
        False
    )
    return cells.with_row_index("line", first_line).cast({"line": pl.Int64}).filter(is_data)


def _refuse_cut_off_ending(cells: pl.DataFrame, last_line: int) -> None:
    filled = cells.tail(_SAMPLE_LINES).select(pl.sum_horizontal(pl.exclude("line").is_not_null())).to_series()
    if cells["line"][-1] == last_line and len(filled) > 1 and filled[-1] < min(filled[:-1]):
        raise InputError(f"it stops part-way through line {last_line}, so it is truncated. Fetch it again.")


def _is_workbook(path: Path, sheet: str | None) -> bool:
    # MACS names its plain text .xls.
    named_so = path.suffix.lower() in (".xlsx", ".xls", ".xlsm")
    return sheet is not None or (named_so and text.starts_with(path, text.ZIP, _OLD_WORKBOOK))


def _sheet_as_text(path: Path, sheet: str | None) -> str:
    text.refuse_large_archive(path)
    try:
        workbook = fastexcel.read_excel(path)
        if sheet not in workbook.sheet_names and (sheet or len(workbook.sheet_names) > 1):
            raise InputError(f"choose one of its sheets with `sheet`: {', '.join(workbook.sheet_names)}.")
        cells = workbook.load_sheet(sheet or 0, header_row=None, skip_rows=0, dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(f"it cannot be read as a workbook ({str(error).splitlines()[0]}).") from None
    flat = cells.with_columns(pl.all().str.replace_all(r"\s", " "))
    return flat.write_csv(separator="\t", include_header=False, quote_style="never")
