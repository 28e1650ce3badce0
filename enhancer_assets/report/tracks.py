"""Results as files for genome browsers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.formats.tsv import as_tsv
from enhancer_assets.genome.intervals import INTERVAL

IGV_SESSION = "exports/igv_session.xml"
_DOT = pl.lit(".")


def _bed_score(share: pl.Expr) -> pl.Expr:
    return (1000 * share).round().clip(0, 1000).cast(pl.Int64)


def _bed(table: pl.DataFrame, name: pl.Expr, share: pl.Expr) -> bytes:
    return as_tsv(
        table.sort(INTERVAL, maintain_order=True).select(*INTERVAL, name=name, score=_bed_score(share)), header=False
    ).encode()


def contact_tracks(pairs: pl.DataFrame, enhancers: pl.DataFrame, cell_line: str) -> dict[str, bytes]:
    """Contacts as BEDPE and as UCSC interact, each named for its kind."""
    pairs = pairs.rename({"kind": "name"})
    for end in "12":
        places = enhancers.select(pl.col(INTERVAL).name.suffix(end), pl.col("enhancer_id").alias(f"enhancer{end}"))
        pairs = pairs.join(places, on=f"enhancer{end}", maintain_order="left")
    pairs = pairs.sort("chrom1", "start1", "start2", maintain_order=True)
    one, other = ([f"{name}{end}" for name in INTERVAL] for end in "12")
    bedpe = pairs.select(*one, *other, "name", score=pl.col("probability").round(4))
    span: dict[str, pl.Expr | str] = {
        "chrom": "chrom1",
        "start": "start1",
        "end": "end2",
        "name": "name",
        "score": _bed_score(pl.col("probability")),
    }
    interact = pairs.select(**span, value=pl.col("probability").round(4), experiment=_DOT, colour=0).hstack(
        pairs.select(*one, "enhancer1", _DOT.alias("strand1"), *other, "enhancer2", _DOT.alias("strand2"))
    )
    heading = f'track type=interact name="{cell_line} contacts" useScore=on visibility=full\n'
    return {
        f"exports/{cell_line}.contacts.bedpe": as_tsv(bedpe, header=False).encode(),
        f"exports/{cell_line}.contacts.interact": (heading + as_tsv(interact, header=False)).encode(),
    }


def hub_track(hubs: pl.DataFrame, enhancers: pl.DataFrame, cell_line: str) -> dict[str, bytes]:
    placed = hubs.join(enhancers, on="enhancer_id", maintain_order="left")
    return {
        f"exports/{cell_line}.hubs.bed": _bed(placed, pl.col("enhancer_id"), pl.col("degree") / pl.col("degree").max())
    }


def snp_tracks(snps: pl.DataFrame, tissue: str, name: str) -> dict[str, bytes]:
    points = snps.unique(["rule", "snp"], keep="first", maintain_order=True).with_columns(
        start=pl.col("pos") - 1, end="pos"
    )
    share = pl.col("score") / pl.col("score").max().clip(1)
    return {
        f"exports/{tissue}.{name}.{rule}.bed": _bed(points.filter(rule=rule), pl.col("snp"), share)
        for rule in ("best_per_seed", "top_n")
    }


def scan_tracks(scan: pl.DataFrame, enhancers: pl.DataFrame, sizes: dict[str, int], tissue: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        write_bigwig(path := Path(folder, "scores.bigWig"), sizes, scan.rename({"score": "value"}))
        return {
            f"exports/{tissue}.enhancers.bed": _bed(enhancers, _DOT, pl.col("score")),
            f"exports/{tissue}.scores.bigWig": path.read_bytes(),
        }


def igv_session(exports: Sequence[str], assembly: str) -> bytes:
    session = ElementTree.Element("Session", genome=assembly, version="8", relativePath="true")
    resources = ElementTree.SubElement(session, "Resources")
    for path in sorted(map(Path, exports)):
        if path.suffix in (".bed", ".bedpe", ".bigWig"):
            ElementTree.SubElement(resources, "Resource", path=path.name, name=path.stem)
    ElementTree.indent(session)
    return bytes(ElementTree.tostring(session, "utf-8", xml_declaration=True))
