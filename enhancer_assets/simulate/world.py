"""A simulated genome: where its enhancers, genes and tested elements lie, and what is written into its DNA."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from enhancer_assets.formats.bed import coordinate_id
from enhancer_assets.genome.intervals import expand_ranges
from enhancer_assets.genome.sequence import LETTERS, reverse_complement
from enhancer_assets.motifs.library import jaspar
from enhancer_assets.stats import generator

SLOT = 20_000  # each holds one cluster of enhancers, one promoter, one tested element, or nothing
_SPACING = 2_400
_LINE = 100


@dataclass(frozen=True)
class Size:
    """The default is the demo's."""

    chromosomes: int = 6
    chromosome_length: int = 12_000_000
    enhancers: int = 2400
    cluster_shares: tuple[float, ...] = (0.68, 0.17, 0.09, 0.06)  # of sites with 1, 2, ... enhancers
    cell_lines: int = 3
    single_pairs: int = 1400
    max_distance: int = 1_000_000
    genes: int = 1200
    elements: int = 270
    loci: int = 90  # 0 leaves out the tissue and the GWAS


@dataclass
class World:
    """With `planted` off, enhancers still carry their marks, but nothing ties them to contacts, motifs or traits."""

    size: Size
    seed: int
    planted: bool
    folder: Path
    edits: list[tuple[str, int, np.ndarray]] = field(default_factory=list)

    def __post_init__(self) -> None:
        size, rng = self.size, self.rng("layout")
        self.sizes = {f"chr{number + 1}": size.chromosome_length for number in range(size.chromosomes)}
        per_chromosome = size.chromosome_length // SLOT - 2
        members = 1 + rng.choice(len(size.cluster_shares), size.enhancers, p=size.cluster_shares)
        members = members[np.cumsum(members) <= size.enhancers]
        counts = np.cumsum([len(members), size.genes, size.elements])
        chosen = rng.choice(per_chromosome * size.chromosomes, counts[-1], replace=False)

        def slots(numbers: np.ndarray) -> pl.DataFrame:
            chrom, slot = np.divmod(numbers, per_chromosome)
            middle = (slot + 1) * SLOT + rng.integers(4_000, 9_000, len(numbers))
            return pl.DataFrame({"chrom": pl.Series(list(self.sizes))[chrom], "middle": middle}).sort("chrom", "middle")

        sites, genes, self.elements = map(slots, np.split(chosen, counts[:2]))
        site, place = expand_ranges(np.zeros_like(members), members)
        half = pl.Series(rng.integers(100, 250, len(site)))
        self.enhancers = (
            sites[site]
            .with_columns(pl.col("middle") + pl.Series(place * _SPACING), site=site)
            .with_columns(start=pl.col("middle") - half, end=pl.col("middle") + half)
            .with_columns(enhancer_id=coordinate_id())
        )
        number = pl.int_range(1, pl.len() + 1).cast(pl.String)
        self.genes = genes.with_columns(
            gene="SIMG" + number,
            gene_id="ENSSIMG" + number.str.zfill(11),
            strand=pl.Series(rng.choice(["+", "-"], genes.height)),
        )

    def rng(self, *purpose: object) -> np.random.Generator:
        return generator(self.seed, "simulation", *purpose)

    def write(self, name: str, table: pl.DataFrame, header: bool = False) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.write_csv(
            self.folder / name, separator="\t", include_header=header, quote_style="never", float_precision=4
        )
        return name

    def truth(self, name: str, table: pl.DataFrame) -> None:
        """What was planted. The study file never names these."""
        self.write(f"truth/{name}.tsv", table, header=True)

    def plant(self, tf: str, places: pl.DataFrame, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Writes a site of the TF's JASPAR motif, on either strand, at an offset from each `middle`."""
        matrix = np.array(jaspar().filter(tf=tf)["matrix"][0].to_list()) ** 2
        bounds = np.cumsum(matrix / matrix.sum(axis=1, keepdims=True), axis=1)[:, :3]
        sites = (rng.random((places.height, len(matrix), 1)) > bounds).sum(axis=2).astype(np.uint8)
        sites = np.where(rng.random((places.height, 1)) < 0.5, sites, reverse_complement(sites))
        self.edits += zip(places["chrom"], places["middle"].to_numpy() + offsets, sites, strict=True)
        return sites

    def write_fasta(self) -> str:
        with (self.folder / "genome.fa").open("wb") as file:
            for chrom, length in self.sizes.items():
                bases = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3, 3], np.uint8)  # 40% GC
                codes = bases[self.rng("sequence", chrom).integers(10, size=length, dtype=np.uint8)]
                for _, start, site in (edit for edit in self.edits if edit[0] == chrom):
                    codes[start : start + len(site)] = site
                whole = length - length % _LINE
                lines = np.pad(LETTERS[codes[:whole]].reshape(-1, _LINE), ((0, 0), (0, 1)), constant_values=ord("\n"))
                file.write(f">{chrom} simulated\n".encode())
                file.write(lines.data)
                file.write(LETTERS[codes[whole:]].tobytes() + b"\n" * (whole < length))
        return "genome.fa"

    def write_genes(self) -> str:
        forward, tss = pl.col("strand") == "+", pl.col("middle") + 1
        attributes = pl.format('gene_id "{}.1"; gene_type "protein_coding"; gene_name "{}";', "gene_id", "gene")
        columns: dict[str, pl.Expr | str] = {
            "source": pl.lit("simulated"),
            "feature": pl.lit("gene"),
            "start": pl.when(forward).then(tss).otherwise(tss - 3000),
            "end": pl.when(forward).then(tss + 3000).otherwise(tss),
            "score": pl.lit("."),
            "strand": "strand",
            "frame": pl.lit("."),
        }
        return self.write("genes.gtf", self.genes.select("chrom", **columns, attributes=attributes))
