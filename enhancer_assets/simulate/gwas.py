"""Simulated loci: a causal variant in a heart enhancer, the hit that tags it, and the gene that it regulates."""

import numpy as np
import pgenlib
import polars as pl

from enhancer_assets.genome.intervals import Axis
from enhancer_assets.simulate.tracks import spans
from enhancer_assets.simulate.world import World

TRAIT, DISEASE = "Simulated cardiac trait", "Simulated cardiomyopathy"
_SNPS, _SAMPLES, _CELL_TYPES, _TERMS = 24, 300, 12, 150
_LOOPED, _CO_EXPRESSED = 0.7, 0.75  # the shares of loci whose target shows each kind of evidence


def choose_loci(world: World) -> pl.DataFrame:
    """For each locus, row numbers of its `enhancer` and `target`. Half of the targets are not the nearest gene."""
    rng, enhancers, genes = world.rng("loci"), world.enhancers, world.genes
    axis = Axis(enhancers, genes)
    position, tss = (axis.offset(table["chrom"]) + table["middle"].to_numpy() for table in (enhancers, genes))
    inland = np.flatnonzero(enhancers["middle"].is_between(300_000, world.size.chromosome_length - 300_000))
    chosen = inland[np.linspace(0, len(inland) - 1, world.size.loci).astype(int)]
    order = np.where(rng.permutation(len(chosen)) % 2, 0, rng.integers(1, 5, len(chosen)))
    target = [np.argsort(np.abs(tss - position[at]))[nth] for at, nth in zip(chosen, order, strict=True)]
    return pl.DataFrame({"enhancer": chosen, "target": target, "looped": rng.random(len(chosen)) < _LOOPED})


def _variants(world: World, loci: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each locus's SNPs: number 0 is causal, and number 1 is the hit."""
    hosts, shape = world.enhancers[loci["enhancer"]], (loci.height, _SNPS)
    # The causal base lies between planted sites; with nothing planted, it is one more SNP near the hit.
    causal = hosts["middle"].to_numpy() + 18
    hit = causal + rng.choice([-1, 1], loci.height) * rng.integers(20_000, 50_000, loci.height)
    if not world.planted:
        hit = causal + rng.integers(-250_000, 250_000, loci.height)
    position = hit[:, None] + rng.integers(-140_000, 140_000, shape)
    position[:, 1] = hit
    if world.planted:
        position[:, 0] = causal
    error = rng.uniform(0.0, 0.2, shape)
    error[:, :2] = 0, 0.03
    reference = rng.integers(4, size=shape)
    table = pl.DataFrame(
        {
            "locus": np.repeat(np.arange(loci.height), _SNPS),
            "number": np.tile(np.arange(_SNPS), loci.height),
            "pos": position.ravel().clip(1, world.size.chromosome_length),
            "error": error.ravel(),
            "ref": reference.ravel(),
            "alt": (reference + rng.integers(1, 4, shape)).ravel() % 4,
        }
    )
    table = table.with_columns(
        chrom=hosts["chrom"][table["locus"]], snp=pl.format("rs{}", pl.int_range(pl.len()) + 9_000_000_001)
    )
    return table.unique(["chrom", "pos"], keep="first", maintain_order=True).sort("chrom", "pos")


def _write_genotypes(world: World, variants: pl.DataFrame, rng: np.random.Generator) -> str:
    frequency = rng.uniform(0.25, 0.5, (world.size.loci, 1, 1))
    haplotypes = (rng.random((world.size.loci, _SAMPLES, 2)) < frequency)[variants["locus"]]
    dosages = (haplotypes ^ (rng.random(haplotypes.shape) < variants["error"].to_numpy()[:, None, None])).sum(axis=2)
    # PLINK's allele order is not reference then alternative.
    swapped = rng.random(variants.height) < 0.5
    dosages = np.where(swapped[:, None], 2 - dosages, dosages)
    ref, alt = (np.array(list("ACGT"))[variants[allele]] for allele in ("ref", "alt"))
    alleles = {"ref": np.where(swapped, alt, ref), "alt": np.where(swapped, ref, alt)}
    sites = variants.select(**{"#CHROM": pl.col("chrom").str.strip_prefix("chr")}, POS="pos", ID="snp")
    world.write("panel.pvar", sites.with_columns(REF=alleles["ref"], ALT=alleles["alt"]), header=True)
    world.write("panel.psam", pl.DataFrame({"#IID": [f"SIM{number}" for number in range(_SAMPLES)]}), header=True)
    with pgenlib.PgenWriter(bytes(world.folder / "panel.pgen"), _SAMPLES, variants.height, False) as writer:
        writer.append_biallelic_batch(dosages.astype(np.int8))
    return "panel.pgen"


def _write_catalog(world: World, variants: pl.DataFrame, rng: np.random.Generator) -> str:
    hits = pl.concat(
        [
            variants.filter(number=1).with_columns(trait=pl.lit(TRAIT)),
            variants.filter(number=2).head(20).with_columns(trait=pl.lit("Simulated height")),
        ]
    )
    columns: dict[str, pl.Expr | str] = {
        "STUDY": pl.lit("Simulated"),
        "DISEASE/TRAIT": "trait",
        "CHR_ID": pl.col("chrom").str.strip_prefix("chr"),
        "CHR_POS": "pos",
        "SNPS": "snp",
        "P-VALUE": pl.format("5E-{}", pl.Series(rng.integers(9, 40, hits.height))),
    }
    return world.write("gwas_catalog.tsv", hits.select(**columns), header=True)


def _write_expression(world: World, loci: pl.DataFrame, rng: np.random.Generator) -> dict[str, str]:
    """Expression and DNase in many cell types; most targets follow their enhancer."""
    sites = pl.concat(table.select("chrom", "middle") for table in (world.enhancers, world.elements))
    opening = rng.normal(0, 1, (sites.height, _CELL_TYPES))
    level = rng.normal(0, 1, (world.genes.height, _CELL_TYPES))
    linked = loci.filter(rng.random(loci.height) < _CO_EXPRESSED * world.planted)
    level[linked["target"]] = 0.85 * opening[linked["enhancer"]] + 0.5 * level[linked["target"]]
    names = [f"SimType{number + 1}" for number in range(_CELL_TYPES)]
    table = world.genes.select("gene_id").hstack(pl.DataFrame(np.exp(2 + 0.7 * level), names))
    files = {"table": world.write("expression.tsv", table, header=True)}
    starts = np.arange(0, world.size.chromosome_length - 20_000, 20_000)
    bins = pl.concat(pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + 20_000}) for chrom in world.sizes)
    for at, name in enumerate(names):
        peaks = spans(sites, 200).with_columns(value=np.exp(1.5 + 0.7 * opening[:, at]))
        signal = pl.concat([peaks, bins.with_columns(value=rng.gamma(4, 0.025, bins.height))])
        depth = rng.uniform(0.3, 3)  # tracks differ in depth, as real ones do
        files[f"dnase.{name}"] = world.write(
            f"dnase/{name}.bed", signal.with_columns(pl.col("value") * depth).sort("chrom", "start")
        )
    return files


def _write_gene_sets(world: World, loci: pl.DataFrame, rng: np.random.Generator) -> str:
    genes = world.genes["gene"]
    terms = {
        f"Simulated disease {number + 1}": genes[rng.choice(len(genes), rng.integers(10, 80), replace=False)]
        for number in range(_TERMS)
    }
    if world.planted:
        terms[DISEASE] = genes[loci["target"]].unique().sort()
    (world.folder / "diseases.gmt").write_text(
        "".join("\t".join([term, "simulated", *members]) + "\n" for term, members in terms.items())
    )
    return "diseases.gmt"


def simulate_gwas(world: World, loci: pl.DataFrame) -> dict[str, dict[str, str]]:
    """Returns files by their study sections and keys."""
    rng = world.rng("gwas")
    variants = _variants(world, loci, rng)
    world.edits += [
        (chrom, pos - 1, np.array([ref], np.uint8))
        for chrom, pos, ref in variants.select("chrom", "pos", "ref").iter_rows()
    ]
    causal = (
        variants.filter(number=0).join(variants.filter(number=1).select("locus", seed="snp"), on="locus").sort("locus")
    )
    world.truth("causal", causal.select("seed", "snp", gene=world.genes["gene"][loci["target"][causal["locus"]]]))
    files = {
        "catalog": _write_catalog(world, variants, rng),
        "ld": _write_genotypes(world, variants, rng),
        "gene_sets": _write_gene_sets(world, loci, rng),
    }
    return {"gwas": files, "expression": _write_expression(world, loci, rng)}
