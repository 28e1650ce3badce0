"""Validated enhancers: VISTA's FASTA export, its current table, or a plain BED of positives."""

import re
from dataclasses import replace

import polars as pl

from enhancer_assets.formats import text
from enhancer_assets.formats.bed import coordinate_id, regions_from
from enhancer_assets.formats.delimited import Rows, locus, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place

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
    if next((line for _, line in text.lines(file.path) if line.strip()), "").startswith(">"):
        return _placed(_from_fasta(file), file)
    rows = read_rows(file.path, file.source.sheet, header_has=["vistaid"])
    if rows.find("vistaid") is not None:
        return _from_table(rows, file)
    parsed = regions_from(rows, file)
    everywhere = pl.lit(None, pl.List(pl.String))
    table = parsed.table.with_columns(element=coordinate_id(), verdict=pl.lit("positive"), tissues=everywhere)
    return parsed.having(table.drop("name"))


def _from_fasta(file: InputFile) -> Parsed:
    headers = [(n, line[1:]) for n, line in text.lines(file.path) if line.startswith(">")]
    fields = pl.col("header").str.split("|").list.eval(pl.element().str.strip_chars())
    species, place_, name, verdict = (fields.list.get(at, null_on_oob=True) for at in range(4))
    prefix = species.str.to_lowercase().replace_strict({"human": "hs", "mouse": "mm"}, default=None)
    table = pl.DataFrame(headers, ["line", "header"], orient="row").select(
        "line",
        *locus(place_),
        element=prefix + name.str.extract(r"(\d+)"),
        verdict=verdict,
        tissues=fields.list.slice(4),
    )
    return Parsed("VISTA FASTA", table)


def _from_table(rows: Rows, file: InputFile) -> Parsed:
    """The table states its own assemblies."""
    own = "mm" if file.genome.is_mouse else "hs"
    column, assembly = rows.find(f"coordinate{file.genome.assembly}"), file.genome.assembly
    if column is None:
        column = rows.require("coord", "coordinatemm10" if file.genome.is_mouse else "coordinatehg38")
        of_species = rows.cells.filter(rows.text(rows.require("vistaid")).str.starts_with(own))
        stated = of_species.select(rows.text(rows.find("assembly"))).to_series().drop_nulls().mode().sort()
        assembly = file.source.assembly or (stated[0] if len(stated) else "mm10" if file.genome.is_mouse else "hg38")
    table = rows.cells.select(
        "line",
        *locus(rows.text(column)),
        element=rows.text(rows.require("vistaid")),
        verdict=rows.text(rows.require("curationstatus")),
        tissues=rows.text(rows.require("tissue")).fill_null("").str.split(";"),
    )
    declared = replace(file, source=file.source.model_copy(update={"assembly": assembly}))
    return _placed(Parsed("VISTA table", table), declared)


def _placed(parsed: Parsed, file: InputFile) -> Parsed:
    labels = [[tissue_label(name) for name in names if name.strip()] for names in parsed.table["tissues"].to_list()]
    table = parsed.table.with_columns(
        pl.col("start") - 1, pl.col("verdict").str.to_lowercase(), tissues=pl.Series(labels, dtype=pl.List(pl.String))
    )
    tested = (
        parsed.having(table)
        .reject(pl.col("element").is_null() | pl.col("verdict").is_null(), "it names no element and result")
        .set_aside(~pl.col("element").str.starts_with("mm" if file.genome.is_mouse else "hs"), "of another species")
        .set_aside(~pl.col("verdict").is_in(["positive", "negative"]), "neither positive nor negative")
    )
    return place(tested, file)
