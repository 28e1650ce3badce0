import pytest

from enhancer_assets.formats import readers
from enhancer_assets.formats.parsed import InputFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.liftover import Chain
from enhancer_assets.study import Source

GENOME = Genome.covering("hg19", {"chr1": 3_000_000, "chr2": 2_000_000, "chrX": 1_000_000, "chrUn_1": 5000})
# From "old": chr1 moves up by 1,000, and the first half of chr2 is turned round.
CHAIN = (
    "chain 1 chr1 2000000 + 0 2000000 chr1 3000000 + 1000 2001000 1\n2000000\n\n"
    "chain 1 chr2 2000000 + 0 1000000 chr2 2000000 - 0 1000000 2\n1000000\n\n"
)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads text, bytes or a path as a file of some kind."""
    folder = tmp_path_factory.mktemp("formats")
    (folder / "old.chain").write_text(CHAIN)
    chains = {"old": Chain(folder / "old.chain"), "hg38": Chain(folder / "old.chain")}

    def read_as(kind, content, genome=GENOME, companions=None, chain=None, name="file", **options):
        path = content
        if isinstance(content, str | bytes):
            (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = Source(path=str(path), kind=kind, **options)
        return readers.read(InputFile(source, path, genome, lambda name: chain or chains.get(name), companions or {}))

    return read_as
