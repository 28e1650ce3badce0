"""GWAS hits as seeds: placed on the genome, one to a variant, and looked up in the LD panel."""

from collections.abc import Sequence

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.genotypes import Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.formats.placing import DECLARE_ASSEMBLY
from enhancer_assets.formats.variant_fields import RSID, VARIANT
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import around
from enhancer_assets.variants import identity
from enhancer_assets.variants.hit_filters import Selection

_POSITION_SLACK = 50  # sources place one indel a few bases apart
_SEARCH_WIDTH = 1_000_000  # around each hit, in a panel that has an index


def _in_sources(hits: pl.DataFrame, sources: Sequence[Panel | LdTable]) -> pl.DataFrame:
    """The variants that may be hits. One that is only another's proxy in a table has a position, but not `has_ld`."""
    regions = None if hits["pos"].has_nulls() else around(hits.select("chrom", "pos"), _SEARCH_WIDTH)
    found = [pl.DataFrame(schema=VARIANT).with_columns(has_ld=True)]
    for source in sources:
        parts = [source.queries] if isinstance(source, LdTable) else source.variants(regions)
        found += [identity.candidates(hits, part).with_columns(has_ld=True) for part in parts]
        if isinstance(source, LdTable):
            found.append(identity.candidates(hits, source.rows.select(VARIANT.names())).with_columns(has_ld=False))
    return pl.concat(found).unique(maintain_order=True)


def _placed_by_name(hits: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Adds `known_chrom` and `known_pos`. Of several places with one name, the hit takes that nearest its own."""
    known = known.drop_nulls("pos")
    pairs = identity.names(hits).with_row_index("preference").join(identity.names(known), "name", suffix="_known")
    places = pairs.hstack(known.select(known_chrom="chrom", known_pos="pos")[pairs["row_known"]])
    away = (pl.col("known_pos") - hits["pos"][places["row"]]).abs()
    best = places.sort(away, "preference", "known_chrom", "known_pos").unique("row", keep="first")
    rows = hits.with_row_index("row")
    return rows.join(best.select("row", "known_chrom", "known_pos"), "row", "left", maintain_order="left").drop("row")


def _refuse_other_positions(hits: pl.DataFrame, sources: Sequence[Panel | LdTable], genome: Genome) -> None:
    moved = (pl.col("pos") - pl.col("known_pos")).abs() > _POSITION_SLACK
    comparable = hits.drop_nulls(["pos", "known_pos"]).unique(["source", "snp"], maintain_order=True)
    for (source,), shared in comparable.group_by("source", maintain_order=True):
        conflicts = shared.filter(moved | (pl.col("chrom") != pl.col("known_chrom")))
        if 2 * conflicts.height > shared.height:
            snp, own, known = conflicts.select("snp", "pos", "known_pos").row(0)
            raise InputError(
                f"{source} and the LD panel {', '.join(panel.label for panel in sources)} disagree on the positions "
                f"of {conflicts.height} of {shared.height} rsIDs ({snp} is at {own:,} and at {known:,}), "
                f"so one of them is not on {genome.assembly}. {DECLARE_ASSEMBLY}"
            )


def _moved_to_known(hits: pl.DataFrame) -> pl.DataFrame:
    placed = hits.with_columns(chrom=pl.coalesce("known_chrom", "chrom"), pos=pl.coalesce("known_pos", "pos"))
    return placed.drop("known_chrom", "known_pos")


def locate(hits: pl.DataFrame, sources: Sequence[Panel | LdTable], genome: Genome) -> pl.DataFrame:
    """The hits at the positions that the LD panel gives their names, with the `panel_id` of those that it holds."""
    known = _in_sources(hits, sources)
    by_name = _placed_by_name(hits, known)
    _refuse_other_positions(by_name, sources, genome)
    placed, held = _moved_to_known(by_name), known.filter("has_ld")
    found = identity.matches(placed, held).unique("row", keep="first")
    panel_id = pl.Series([None] * placed.height, dtype=pl.String).scatter(found["row"], held["snp"][found["known_row"]])
    return placed.with_columns(panel_id=panel_id)


def distinct_seeds(located: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """One row a variant. Those with no position stay, to be reported; those off the study's chromosomes go."""
    strongest_first = located.sort(pl.col("pos").is_null(), -pl.col("neg_log10_p"), "source", "line", nulls_last=True)
    # The Catalog may list a variant both with a position and without. A name has one place: its strongest row's.
    hits = strongest_first.with_columns(
        pl.col("chrom", "pos").first().over("snp"),
        aliases=pl.concat_str("aliases", "panel_id", separator=";", ignore_nulls=True),
    ).sort(~pl.col("snp").str.contains(RSID), maintain_order=True)
    every_name = pl.concat_str("snp", "aliases", separator=";").str.split(";").explode().unique(maintain_order=True)
    return (
        hits.with_columns(seed=identity.one_name_each(hits))
        .group_by("seed", maintain_order=True)
        .agg(
            pl.col("chrom", "pos", "source", "line").first(),
            pl.col("allele1", "allele2", "panel_id").drop_nulls().first(),
            aliases=every_name,
            p_value=pl.col("p").min(),
            traits=pl.col("trait").drop_nulls().unique().sort().str.join("; "),
        )
        .with_columns(
            pl.col("aliases")
            .list.set_difference(pl.concat_list("seed", pl.lit("")))
            .list.sort()
            .list.join(";")
            .replace("", None)
        )
        .filter(pl.col("chrom").is_in(genome.chromosomes).fill_null(True))
        .sort("chrom", "pos", "seed", nulls_last=True)
    )


def verdict(seeds: pl.DataFrame, selection: Selection, has_panel: bool, genome: Genome) -> tuple[bool, str]:
    """Whether the seeds are what the study is likely to have meant, and an account of where the other hits went."""
    total, unplaced, held = seeds.height, seeds["pos"].null_count(), seeds["panel_id"].count()
    said = f"{total:,} seeds, {unplaced:,} of them with no position; "
    said += f"the LD panel holds {held:,}" if has_panel else "there is no LD panel, so each is its own only proxy"
    outside = selection.hits.filter(~pl.col("chrom").is_in(genome.chromosomes)).height
    left_out = selection.left_out | {"outside the study's chromosomes": outside}
    if counts := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        said += f". Hits left out: {', '.join(counts)}"
    warnings = list(selection.warnings)
    if selection.hits.height and not total:
        warnings.append("no hit is on the study's chromosomes: check genome.chromosomes")
    if has_panel and 2 * held < total:
        warnings.append(
            "the panel lacks most hits, which then have no proxies: check that gwas.ld covers them, "
            f"and that both are on {genome.assembly}"
        )
    elif 2 * unplaced > total:
        warnings.append("most hits have no position: give them one, or add a panel in gwas.ld that has their names")
    return not warnings, "; ".join([said, *warnings])
