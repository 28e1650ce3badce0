"""What the alternative allele changes: the motifs at a variant, and its enhancer's contacts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.interface import ContactModel
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.intervals import around, overlaps
from enhancer_assets.genome.sequence import Fasta, encode
from enhancer_assets.motifs.sites import SITE_THRESHOLD, best_matches

_MIN_SCORE_CHANGE = 0.05


def oriented_snps(proxies: pl.DataFrame) -> pl.DataFrame:
    snps = proxies.drop_nulls(["ref", "alt"]).select("chrom", "pos", "ref", "alt", snp="proxy")
    return snps.unique("snp", keep="first", maintain_order=True).sort("chrom", "pos", "snp")


def motif_changes(snps: pl.DataFrame, fasta: Fasta, motifs: pl.DataFrame) -> pl.DataFrame:
    """The TFs with a site over one allele and clearly not over the other."""
    gained, lost = ([set[str]() for _ in range(snps.height)] for _ in range(2))
    # The flank is as wide as the motif allows, so that every match covers the variant.
    for (width,), alike in motifs.group_by(pl.col("matrix").list.len()) if snps.height else ():
        reference = fasta.codes(around(snps, 2 * width - 1))
        alternative = reference.copy()
        alternative[:, width - 1] = encode(snps["alt"].to_list())[:, 0]
        before, after = best_matches(reference, alike), best_matches(alternative, alike)
        for changed, present, absent in ((gained, after, before), (lost, before, after)):
            differs = (present >= SITE_THRESHOLD) & (absent < np.minimum(SITE_THRESHOLD, present - _MIN_SCORE_CHANGE))
            for snp, motif in zip(*np.nonzero(differs), strict=True):
                changed[snp].add(alike["tf"][int(motif)])
    named = {"motifs_gained": gained, "motifs_lost": lost}
    return snps.with_columns(
        pl.Series(name, [", ".join(sorted(tfs)) or None for tfs in sets], pl.String) for name, sets in named.items()
    )


def contact_changes(snps: pl.DataFrame, model: ContactModel, windows: Windows, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each SNP in an enhancer, the looped pair of that enhancer whose probability it moves most."""
    index = windows.index
    snp_rows, hosts = overlaps(around(snps, 1), index.table)
    ends = pl.DataFrame(dict(zip(("first", "second"), index.ends(index.keys(pairs)), strict=True)))
    copies = pl.DataFrame({"snp": snps["snp"][snp_rows], "host": hosts, "copy": index.count + np.arange(len(hosts))})
    trials = pl.concat(
        copies.join(ends.with_columns(host=side), on="host", maintain_order="left_right")
        for side in ("first", "second")
    )
    if trials.is_empty():
        return pl.DataFrame()

    # Each SNP's window is copied, with the alternative allele, after all the others.
    rows = np.concatenate([np.arange(index.count), hosts])
    codes = windows.sequence[rows]
    offset = snps["pos"].to_numpy()[snp_rows] - 1 - index.table["start"].to_numpy()[hosts]
    codes[copies["copy"].to_numpy(), offset] = encode(snps["alt"][snp_rows].to_list())[:, 0]
    both = replace(
        windows,
        index=EnhancerIndex(index.table[rows]),
        codes=codes,
        means=windows.means[rows],
        running_sum=windows.running_sum[rows],
    )
    first, second, host, copy = (trials[name].to_numpy() for name in ("first", "second", "host", "copy"))
    asked = (np.concatenate([end, np.where(end == host, copy, end)]) for end in (first, second))
    reference, alternative = model.predict(both, *asked).reshape(2, -1)
    ids = index.table["enhancer_id"]
    changes = trials.select(
        "snp",
        enhancer_id=ids[host],
        partner=ids[first + second - host],
        reference_probability=pl.Series(reference),
        contact_change=pl.Series(alternative - reference),
    )
    return (
        changes.sort(-pl.col("contact_change").abs(), "partner")
        .unique("snp", keep="first", maintain_order=True)
        .sort("snp")
    )


def contact_changes_by_cell_line(
    snps: pl.DataFrame,
    files: Mapping[str, ModelFile],
    enhancers: pl.DataFrame,
    sequences: pl.DataFrame,
    signal: pl.DataFrame | None,
    pairs: pl.DataFrame,
) -> pl.DataFrame:
    """Asks each cell line's model, if it reads sequence."""
    parts = [pl.DataFrame()]
    for cell_line, file in files.items():
        if "sequence" in file.card["inputs"] and snps.height:
            windows = Windows.of(enhancers, sequences, None if signal is None else signal.filter(cell_line=cell_line))
            found = contact_changes(snps, chosen_model.load(file), windows, pairs.filter(cell_line=cell_line))
            parts += [found.with_columns(cell_line=pl.lit(cell_line))] if found.height else []
    return pl.concat(parts, how="diagonal")
