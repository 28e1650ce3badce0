"""A study of hits and LD files, given as text."""

from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.study import load_study
from enhancer_assets.variants import ld, seeds
from enhancer_assets.variants.hit_filters import HitFilter

WINDOW = 2000


class HitsStudy:
    def __init__(self, folder, hits, panel=(), sequence="A" * 10_000, extra="", assembly="hg19"):
        """`panel` names files that are in the folder already."""
        if not (folder / "g.fa").exists():
            (folder / "g.fa").write_text(f">1\n{sequence}\n>X\n{sequence}\n")
        (folder / "hits").write_bytes(hits if isinstance(hits, bytes) else hits.encode())
        (folder / "s.toml").write_text(
            f'[genome]\nassembly = "{assembly}"\nfasta = "g.fa"\n[tissues.t]\nvalidated = "v"\ntracks.a = "a"\n'
            f'[gwas]\ncatalog = "hits"\nld = {panel or []!r}\n{extra}'
        )
        gwas = (study := load_study(folder / "s.toml")).gwas
        self.inputs = Inputs(study, ResultsFolder(folder / "results"))
        self.hits, self.panels = (self.inputs.load(gwas.catalog[0]), [self.inputs.load(file) for file in gwas.ld])
        self.samples = ld.population([self.inputs.load(file) for file in gwas.samples], gwas.population)

    def selection(self, *filters, **named):
        return HitFilter("tissues.t", *filters, **named).apply([self.hits])

    def seeds(self, *filters, **named):
        located = seeds.locate(self.selection(*filters, **named).hits, self.panels, self.inputs.reference.genome)
        return seeds.distinct_seeds(located, self.inputs.reference.genome)

    def verdict(self, **filters):
        return seeds.verdict(
            self.seeds(**filters), self.selection(**filters), bool(self.panels), self.inputs.reference.genome
        )

    def proxies(self):
        return ld.proxies(self.seeds(), self.panels, WINDOW, 0.3, self.samples)

    def links(self):
        """The r² of each seed and proxy, without the seeds' own rows."""
        pairs = self.proxies().select("seed", "proxy", "r2").rows()
        return {(seed, proxy): r2 for seed, proxy, r2 in pairs if seed != proxy}
