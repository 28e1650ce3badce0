"""Validated enhancers: VISTA's FASTA export, its current table, or a plain BED of positives."""

import re
from dataclasses import replace

import polars as pl

from enhancer_assets.formats import roles, text
from enhancer_assets.formats.bed import coordinate_id, regions_from
from enhancer_assets.formats.columns import Table, by_role, read_table
from enhancer_assets.formats.delimited import locus
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place

# Saved from the browser, the export is wrapped in HTML.
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_HEADER = re.compile(rf"(?:{_TAG.pattern}|\s)*(?:>|&gt;)(.*)")
_ABBREVIATIONS = {
    "ba": "branchial arch",
    "bv": "blood vessels",
    "cn": "cranial nerve",
    "drg": "dorsal root ganglion",
    "fb": "forebrain",
    "fm": "facial mesenchyme",
    "gen": "genital tubercle",
    "hb": "hindbrain",
    "ht": "heart",
    "lb": "limb",
    "lv": "liver",
    "mb": "midbrain",
    "mel": "melanocytes",
    "nt": "neural tube",
    "som": "somite",
    "tri": "trigeminal v",
}


def tissue_label(name: str) -> str:
    """One spelling: `ht`, `Heart` and `heart[5/7]` are `heart`; `neural_tube` is `neural tube`."""
    plain = re.split(r"[(\[]", name)[0].strip().lower().replace("_", " ")
    return _ABBREVIATIONS.get(plain, plain)


def read_validated(file: InputFile) -> Parsed:
    """Elements of the study's species. `tissues` is null in a BED, whose rows are all positives."""
    file.format("vista", "fasta", "tsv", "bed")
    if _HEADER.match(next((line for _, line in text.lines(file.path) if _TAG.sub("", line).strip()), "")):
        return _placed(_from_fasta(file), file)
    rows = read_table(file, (*roles.REGIONS, *roles.VISTA), header_has=["element"])
    if rows.has("element"):
        return _from_table(by_role(rows, roles.VISTA, file), file)
    parsed = regions_from(rows, file)
    everywhere = pl.lit(None, pl.List(pl.String))
    table = parsed.table.with_columns(element=coordinate_id(), verdict=pl.lit("positive"), tissues=everywhere)
    return parsed.having(table.drop("name"))


def _from_fasta(file: InputFile) -> Parsed:
    headers = [(n, _TAG.sub("", found[1])) for n, line in text.lines(file.path) if (found := _HEADER.match(line))]
    fields = pl.col("header").str.split("|").list.eval(pl.element().str.strip_chars())
    species, place_, name, verdict = (fields.list.get(at, null_on_oob=True) for at in range(4))
    prefix = species.str.to_lowercase().replace_strict({"human": "hs", "mouse": "mm"}, default=None)
    records = pl.DataFrame(headers, ["line", "header"], orient="row")
    table = records.select(
        "line",
        *locus(records.select(place_).to_series()),
        element=prefix + name.str.extract(r"(\d+)"),
        verdict=verdict,
        tissues=fields.list.slice(4),
    )
    return Parsed("VISTA FASTA", table)


def _from_table(rows: Table, file: InputFile) -> Parsed:
    """The table states its own assemblies."""
    own, usual = ("mm", "mm10") if file.genome.is_mouse else ("hs", "hg38")
    element, assembly = rows.text(rows.needed("element")), file.genome.assembly
    lifted_already = rows.find(f"coordinate{assembly}")
    if lifted_already is not None and "locus" not in dict(file.source.columns):
        rows.named["locus"] = lifted_already
    else:
        of_species = rows.cells.filter(element.str.starts_with(own))
        stated = of_species.select(rows.text(rows.column("assembly"))).to_series().drop_nulls().mode().sort()
        assembly = file.source.assembly or (stated[0] if len(stated) else usual)
    table = rows.cells.select(
        "line",
        *rows.locus(rows.text(rows.needed("locus", rows.find(f"coordinate{usual}")))),
        element=element,
        verdict=rows.text(rows.needed("verdict")),
        tissues=rows.text(rows.needed("tissues")).fill_null("").str.split(";"),
    )
    declared = replace(file, source=file.source.model_copy(update={"assembly": assembly}))
    return _placed(rows.parsed("VISTA table", table), declared)


def _placed(parsed: Parsed, file: InputFile) -> Parsed:
    labels = [[tissue_label(name) for name in names if name.strip()] for names in parsed.table["tissues"].to_list()]
    table = parsed.table.with_columns(
        pl.col("start") - 1, pl.col("verdict").str.to_lowercase(), tissues=pl.Series(labels, dtype=pl.List(pl.String))
    )
    tested = (
        parsed.having(table)
        .reject(pl.col("element").is_null() | pl.col("verdict").is_null(), "it names no element and result")
        .pass_over(~pl.col("element").str.starts_with("mm" if file.genome.is_mouse else "hs"), "of another species")
        .set_aside(~pl.col("verdict").is_in(["positive", "negative"]), "neither positive nor negative")
    )
    return place(tested, file)
