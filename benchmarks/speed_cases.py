"""The work that `speed` times: how each input is made, the usual way to do it, and ours."""

import json
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pyBigWig

from benchmarks.common import COMMAND, WORK
from enhancer_assets.contacts import co_opening, pairs
from enhancer_assets.formats import plink_panels, readers
from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.formats.parsed import InputFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import random_regions, tile, whole_chromosomes
from enhancer_assets.genome.sequence import one_hot
from enhancer_assets.genome.signal import BigWigTrack, mean_signal
from enhancer_assets.study import EnContactSettings, Source


class Case:
    def __init__(self, scale):
        self.scale, self.rng = scale, np.random.default_rng(0)
        self.folder = WORK / f"{type(self).__name__}_{scale}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.genome = Genome.covering("simulated", {f"chr{n}": int(150e6 * scale) for n in range(1, 21)})
        self.started = time.perf_counter()

    def scaled(self, count):
        return int(count * self.scale)

    def prepare(self):
        """Writes the files that both sides read."""

    def regions(self, count, width):
        nowhere = whole_chromosomes(self.genome.sizes).clear()
        return random_regions(self.genome.sizes, self.scaled(count), width, nowhere, np.random.default_rng(1))

    def read(self, kind, name, **options):
        return InputFile(Source(path=name, kind=kind), self.folder / name, self.genome, **options)

    def start(self):
        self.started = time.perf_counter()

    def done(self, share=1.0, **more):
        return {"seconds": (time.perf_counter() - self.started) / share, "share": share} | more


def _neighbour_pairs(count, enhancers, rng):
    """About 16 pairs an enhancer, each within a few dozen enhancers."""
    first = np.sort(rng.integers(enhancers - 40, size=count))
    return first, first + rng.integers(1, 40, count)


class ScorePairs(Case):
    """The whole command on one cell line's million pairs, against Keras's `predict` alone."""

    def prepare(self):
        from enhancer_assets.simulate.study import simulate
        from enhancer_assets.simulate.world import Size

        length = self.scaled(65_000) * 2_000 // 3 + 3_000_000
        study = simulate(
            self.folder,
            Size(
                3, length, 260, max_distance=length // 2, cell_lines=1, single_pairs=150, genes=30, elements=0, loci=0
            ),
        )
        study.write_text(
            study.read_text().replace(
                "[contacts]", '[contacts]\nmodel = "encontact"\nencontact = { preset = "paper", epochs = 1 }'
            )
        )
        windows = tile(whole_chromosomes({f"chr{n}": length - 3_000_000 for n in (1, 2, 3)}), 2000, 2000)
        first, second = _neighbour_pairs(self.scaled(1_000_000), windows.height, self.rng)
        table = (
            windows[first]
            .hstack(windows[second].select(pl.all().name.suffix("2")))
            .filter(pl.col("chrom") == pl.col("chrom2"))
        )
        table.write_csv(self.folder / "pairs.bedpe", separator="\t", include_header=False)
        subprocess.run([*COMMAND, "run", *self._study(), "--select", "contact_model"], check=True, capture_output=True)

    def _study(self):
        return ["--study", self.folder / "study.toml", "--results", self.folder / "results"]

    def baseline(self):
        from benchmarks.plain_keras import plain_copy, plain_probabilities
        from enhancer_assets.contacts import chosen_model
        from enhancer_assets.runtime.planner import Planner
        from enhancer_assets.runtime.project import Project

        project = Project.open(*self._study()[1::2])
        model = plain_copy(chosen_model.load(project.records.load("contact_model/SimA")).network)
        table = pl.read_csv(self.folder / "pairs.bedpe", separator="\t", has_header=False, new_columns=list("abcdef"))
        fasta, rows = Planner(project).inputs.reference.fasta, np.arange(400)
        codes = np.concatenate(
            [fasta.codes(table.head(400).select(chrom=c, start=s, end=e)) for c, s, e in ("abc", "def")]
        )
        plain_probabilities(model, codes, rows[:50], rows[:50])
        self.start()
        return self.done(values=plain_probabilities(model, codes, rows, rows + 400).tolist(), share=400 / table.height)

    def ours(self):
        command = [*COMMAND, "score", "pairs", self.folder / "pairs.bedpe", "--cell-line", "SimA", *self._study()]
        table = pl.read_csv(subprocess.run(command, check=True, capture_output=True).stdout, separator="\t")
        return self.done(input=f"{table.height:,} pairs", values=table["probability"].head(400).to_list())


class Training(Case):
    """An epoch over one cell line's 264,000 pairs. Both sides are projected from batches of 100."""

    def _setting(self):
        from enhancer_assets.contacts.encontact.pair_network import PairNetwork

        self.codes, self.label = (
            self.rng.integers(4, size=(2, 100, 2000), dtype=np.uint8),
            np.arange(100, dtype=np.float32) % 2,
        )
        return PairNetwork(EnContactSettings(preset="paper").model_dump(), attention=True)

    def baseline(self):
        from benchmarks.plain_keras import keras, plain_copy

        model = plain_copy(self._setting())
        model.compile(keras.optimizers.Adam(1e-5), "binary_crossentropy")
        # With oneDNN a batch can take minutes, so a small one is tried first.
        for size, repeats in ((4, 1), (100, 3)):
            inputs = [np.tile(one_hot(codes[:size]), (repeats, 1, 1)) for codes in self.codes]
            model.fit([part[:size] for part in inputs], self.label[:size], size, verbose=0)
            self.start()
            model.fit(inputs, np.tile(self.label[:size], repeats), size, verbose=0)
            if (outcome := self.done(size * repeats / self.scaled(264_000)))["seconds"] > self.scaled(264_000):
                break
        return outcome

    def ours(self):
        from enhancer_assets.contacts.backend import keras
        from enhancer_assets.contacts.interface import Fitting
        from enhancer_assets.contacts.training import train

        network, outcome = self._setting(), {}
        batch = (*self.codes, self.label)

        def batches(_):
            yield batch
            self.start()
            yield from [batch] * 10
            outcome.update(self.done(1000 / self.scaled(264_000), input=f"{self.scaled(264_000):,} pairs"))

        train(
            network, keras.optimizers.Adam(1e-5), batches, lambda: [batch], EnContactSettings(epochs=1), Fitting("", 0)
        )
        return outcome


class LoopsToPairs(Case):
    """From the files to the distinct pairs of each kind."""

    def prepare(self):
        self.regions(65_000, 300).sort("chrom", "start").write_csv(
            self.folder / "enhancers.bed", separator="\t", include_header=False
        )
        one = self.regions(5_000_000, 10_000)
        shift = pl.Series(np.exp(self.rng.uniform(np.log(2e4), np.log(2e6), one.height)).astype(int))
        loops = one.with_columns(chrom2="chrom", start2=pl.col("start") + shift, end2=pl.col("end") + shift)
        loops.filter(pl.col("end2") < self.genome.sizes["chr1"]).write_csv(
            self.folder / "loops.bedpe", separator="\t", include_header=False
        )

    def baseline(self):
        script = r"""
            awk -v OFS='\t' '{m = int(($2 + $3) / 2); if (m >= 1000) print $1, m - 1000, m + 1000, NR}' \
                enhancers.bed > windows.bed
            for c in 1 4; do
                awk -v OFS='\t' -v c=$c '{print $c, $(c + 1), $(c + 2), NR}' loops.bedpe |
                    bedtools intersect -wa -wb -a - -b windows.bed | cut -f 4,8 > anchor$c.tsv &
            done; wait"""
        subprocess.run(["bash", "-ec", script], cwd=self.folder, check=True)
        one, other = (
            pl.read_csv(self.folder / f"anchor{c}.tsv", separator="\t", has_header=False, new_columns=["loop", name])
            for c, name in ("1a", "4b")
        )
        joined = one.join(other, on="loop").with_columns(single=pl.len().over("loop") == 1)
        found = joined.group_by("a", "b").agg(pl.col("single").any())
        return self.done(values=[found["single"].sum(), found.height])

    def ours(self):
        enhancers = pairs.distinct_enhancers([readers.read(self.read("enhancers", "enhancers.bed")).table])
        loops = readers.read(self.read("loops", "loops.bedpe")).table
        found = pairs.annotate(enhancers, pairs.distinct_loops([loops]))
        return self.done(input=f"{loops.height:,} loops", values=[found.filter(kind="1v1").height, found.height])


class MeanSignal(Case):
    """1 kb windows in random order, on a track with a value every 100 bases."""

    def prepare(self):
        if not (self.folder / "track.bw").exists():
            steps = tile(whole_chromosomes(self.genome.sizes), 100, 100)
            write_bigwig(
                self.folder / "track.bw",
                self.genome.sizes,
                steps.with_columns(value=self.rng.gamma(0.5, 2, steps.height).round(2)),
            )

    def baseline(self):
        windows = self.regions(1_000_000, 1000)
        self.start()
        with pyBigWig.open(str(self.folder / "track.bw")) as file:
            means = [file.stats(*window, exact=True)[0] for window in windows.head(20_000).iter_rows()]
        return self.done(20_000 / windows.height, values=means)

    def ours(self):
        windows = self.regions(1_000_000, 1000)
        self.start()
        means = mean_signal([BigWigTrack(self.folder / "track.bw")], windows)
        return self.done(input=f"{windows.height:,} windows", values=means[:20_000].tolist())


class CoOpening(Case):
    """From openness profiles in memory to each pair's correlation and P-value."""

    def _profiles(self):
        profiles = self.rng.random((self.scaled(65_000), 2000), np.float32)
        return profiles, *_neighbour_pairs(self.scaled(1_000_000), len(profiles), self.rng)

    def baseline(self):
        from scipy.stats import pearsonr

        profiles, first, second = self._profiles()
        self.start()
        found = [
            float(pearsonr(profiles[i], profiles[j]).statistic) for i, j in zip(first[:10_000], second, strict=False)
        ]
        return self.done(10_000 / len(first), values=found)

    def ours(self):
        profiles, first, second = self._profiles()
        self.start()
        co_opening.pearson_p(found := co_opening.correlations(profiles, first, second), 2000)
        return self.done(input=f"{len(first):,} pairs", values=found[:10_000].tolist())


class Ld(Case):
    """2,504 samples and a variant every 35 bases, from PLINK's files. The panel is 100 kb a seed."""

    def prepare(self):
        count, bytes_each = self.scaled(2_860_000), 626
        if not (self.folder / "seeds.txt").exists():
            with (self.folder / "p.bed").open("wb") as file:
                file.write(b"\x6c\x1b\x01")
                # Blocks of 200 variants copy 20 founders, most of them rare, so some pairs are in LD.
                frequency = self.rng.beta(0.2, 3, (4000, 1, 1))
                dosages = (self.rng.random((4000, 2504, 2)) < frequency).sum(axis=2)
                founders = (
                    (np.array([3, 2, 0])[dosages].reshape(-1, bytes_each, 4) << [0, 2, 4, 6])
                    .sum(axis=2)
                    .astype(np.uint8)
                )
                for first in range(0, count, 200):
                    file.write(
                        founders[first // 10 % 3980 + self.rng.integers(20, size=min(200, count - first))].tobytes()
                    )
            number = pl.int_range(count)
            variants = pl.select(
                chrom=pl.lit(1), id=pl.format("rs{}", number), cm=0, pos=35 * number + 1, a=pl.lit("A"), b=pl.lit("G")
            )
            variants.write_csv(self.folder / "p.bim", separator="\t", include_header=False)
            (self.folder / "p.fam").write_text("".join(f"P{n} P{n} 0 0 0 -9\n" for n in range(2504)))
            (self.folder / "seeds.txt").write_text("\n".join(variants["id"].sample(self.scaled(1000), seed=0)))

    def baseline(self):
        options = "--bfile p --r2 --ld-snp-list seeds.txt --ld-window-kb 500"
        options += " --ld-window 999999 --ld-window-r2 0.3 --memory 4000"
        subprocess.run(["plink1.9", *options.split()], cwd=self.folder, check=True, capture_output=True)
        outcome, lines = self.done(), (self.folder / "plink.ld").read_text().splitlines()[1:]
        return outcome | {"values": [sum(line.split()[2] != line.split()[5] for line in lines)]}

    def ours(self):
        from enhancer_assets.variants import ld, seeds

        self.start()
        members = {role: self.folder / name for role, name in plink_panels.plink_members("p.bed").items()}
        file = self.read("ld", "p.bed", companions=members)
        panel, hits = (
            plink_panels.PlinkPanel(file, readers.read(file).table),
            readers.read(self.read("hits", "seeds.txt")).table,
        )
        placed = seeds.distinct_seeds(
            seeds.locate(hits.with_columns(source=pl.lit("")), [panel], self.genome), self.genome
        )
        found = ld.proxies(placed, [panel], 500_000, 0.3)
        return self.done(input=f"{placed.height:,} seeds", values=[found.height - placed.height])


CASES = {
    "score_pairs": ScorePairs,
    "training": Training,
    "loops_to_pairs": LoopsToPairs,
    "mean_signal": MeanSignal,
    "co_opening": CoOpening,
    "ld": Ld,
}

if __name__ == "__main__":
    name, side, scale = sys.argv[1:]
    print(json.dumps(getattr(CASES[name](float(scale)), side)() or {}))
