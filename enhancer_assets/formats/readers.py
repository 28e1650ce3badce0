"""The reader for each kind of file that a study can name."""

from collections.abc import Callable

from enhancer_assets.errors import InputError
from enhancer_assets.formats import (
    bed,
    bigwig,
    experiments,
    expression,
    genes,
    genotypes,
    hits,
    ld_tables,
    loops,
    matrices,
    motifs,
    peaks,
    plink_panels,
    vcf_panels,
    vista,
)
from enhancer_assets.formats.parsed import InputFile, Parsed

_LOOP_CUTS = {"min_count", "max_q", "min_score"}


def _read_contacts(file: InputFile) -> Parsed:
    return matrices.read_matrix(file) if matrices.is_matrix(file) else loops.read_loops(file)


def _read_track(file: InputFile) -> Parsed:
    return bigwig.read_bigwig(file) if bigwig.is_bigwig(file.path) else peaks.read_peaks(file)


def _read_ld(file: InputFile) -> Parsed:
    file.format("plink", "plink2", "vcf", "ld", "snap", "ldproxy")
    if "genotypes" in file.companions:
        return plink_panels.read_plink(file)
    return vcf_panels.read_vcf(file) if vcf_panels.is_vcf(file.path) else ld_tables.read_ld_table(file)


READERS: dict[str, Callable[[InputFile], Parsed]] = {
    "enhancers": bed.read_enhancers,
    "experiments": experiments.read_experiments,
    "expression": expression.read_expression,
    "gene_sets": expression.read_gene_sets,
    "genes": genes.read_genes,
    "hits": hits.read_hits,
    "ld": _read_ld,
    "loops": _read_contacts,
    "motifs": motifs.read_motifs,
    "pairs_to_score": loops.read_pairs_to_score,
    "regions": bed.read_regions,
    "regions_to_score": hits.read_regions_to_score,
    "samples": genotypes.read_samples,
    "track": _read_track,
    "validated": vista.read_validated,
}


def read(file: InputFile) -> Parsed:
    if file.source.kind != "loops" and (cuts := _LOOP_CUTS & file.source.model_fields_set):
        raise InputError(f"`{min(cuts)}` is set, but only loops can be cut by it. Leave it out.")
    parsed = READERS[file.source.kind](file)
    if unused := [role for role, _ in file.source.columns if role not in parsed.columns]:
        raise InputError(f"`columns` names `{unused[0]}`, which is not read from {parsed.format}. Leave it out.")
    return parsed.mostly_kept()
