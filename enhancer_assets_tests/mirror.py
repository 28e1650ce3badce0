"""A small simulated study, rewritten in the formats in which the papers' data is published."""

import gzip
import hashlib
import io
import re
import zipfile
from itertools import pairwise
from urllib.parse import urlsplit

import numpy as np
import pgenlib
import polars as pl
import xlsxwriter

from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets_tests.studies import SMALL

SHIFT = 1000  # "hg38" is this much further along than "hg19"


def _tsv(table, header=True):
    return table.write_csv(separator="\t", include_header=header, quote_style="never").encode()


class Mirror:
    def __init__(self, inputs, study, url):
        self.inputs, self.study, self.url = inputs, study, url
        self.loops = self._table("SimA.loops.bedpe", has_header=False, new_columns=ANCHORS)
        self.enhancers = [line.split() for line in self._bytes("enhancers.bed").decode().splitlines()]

    def _bytes(self, name):
        return (self.inputs / name).read_bytes()

    def _table(self, name, **options):
        return pl.read_csv(self.inputs / name, separator="\t", **options)

    def workbook(self):
        names = [f"{part}_{end}" for end in "xy" for part in ("chr", "start", "stop")]
        sheet = self.loops.with_columns(pl.col("^chrom.$").str.strip_prefix("chr").cast(int))
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
            for cell_line in self.study.cell_lines.values():
                sheet.rename(dict(zip(ANCHORS, names, strict=True))).write_excel(workbook, cell_line.loops[0].sheet)
        return buffer.getvalue()

    def named_pairs(self):
        names = ["{}:{}-{}".format(*enhancer) for enhancer in self.enhancers[:30]]
        return list(pairwise(names))

    def chain(self):
        size = SMALL.chromosome_length
        return "".join(
            f"chain 1 chr{n} {size + SHIFT} + {SHIFT} {size + SHIFT} chr{n} {size} + 0 {size} {n}\n{size}\n\n"
            for n in (1, 2, 3)
        ).encode()

    def vista(self):
        lines = ["vista_id\tassembly\tcoord\tcoordinate_hg38\tcuration_status\ttissue"]
        pattern = r"\|(\w+):(\d+)-(\d+) \| element (\d+) \| (\w+)(.*)"
        for chrom, start, end, number, status, tissues in re.findall(pattern, self._bytes("vista.fa").decode()):
            place = f"{chrom}:{int(start) + SHIFT}-{int(end) + SHIFT}"
            label = "ht" if "heart" in tissues else "fb;lb" if tissues else ""
            lines.append(f"hs{number}\thg38\t{place}\t{place}\t{status}\t{label}")
        return "\n".join([*lines, ""]).encode()

    def catalog(self):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("all.tsv", _tsv(self._table("gwas_catalog.tsv").with_columns(pl.col("CHR_POS") + SHIFT)))
        return buffer.getvalue()

    def vcf(self, chromosome):
        people = self._table("panel.psam")["#IID"]
        sites = self._table("panel.pvar").with_row_index().filter(pl.col("#CHROM") == int(chromosome))
        lines = [
            "##fileformat=VCFv4.1",
            f"##contig=<ID={chromosome}>",
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
            "\t".join([*sites.columns[1:], "QUAL", "FILTER", "INFO", "FORMAT", *people]),
        ]
        with pgenlib.PgenReader(bytes(self.inputs / "panel.pgen")) as reader:
            for index, *site in sites.iter_rows():
                reader.read(index, dosages := np.empty(len(people), np.int8))
                lines.append(
                    "\t".join([*map(str, site), ".", ".", ".", "GT", *np.array(["0|0", "0|1", "1|1"])[dosages]])
                )
        return "\n".join([*lines, ""]).encode()

    def encode_metadata(self):
        columns = {
            "File accession": pl.format("ENCFF{}", pl.int_range(pl.len())),
            "File format": pl.lit("bed narrowPeak"),
            "Output type": pl.lit("replicated peaks"),
            "File assembly": pl.lit("hg19"),
            "Experiment target": pl.col("target") + "-human",
            "md5sum": pl.col("peaks").map_elements(lambda name: hashlib.md5(self._bytes(name)).hexdigest(), pl.String),
            "File download URL": f"{self.url}/" + pl.col("peaks"),
            "File Status": pl.lit("released"),
        }
        return _tsv(self._table("experiments.tsv").head(6).select(**columns))

    def _content(self, source):
        match source.kind:
            case "fasta" | "genes" | "enhancers":
                return self._bytes(
                    {"fasta": "genome.fa", "genes": "genes.gtf", "enhancers": "enhancers.bed"}[source.kind]
                )
            case "loops" if source.sheet:
                return self.workbook()
            case "loops" if "1v1" in source.path:
                return "".join(f"{one}\t{other}\n" for one, other in self.named_pairs()).encode()
            case "loops":
                return self._bytes("SimA.chia_pet.bedpe").replace(b"\n", b"\t4\n")
            case "track":
                return self._bytes("heart.DNase.bigWig" if "E083" in source.path else "SimA.DNase.bigWig")
            case "ld":
                return self.vcf(re.search(r"chr(\d+)", source.path)[1])
            case "samples":
                return _tsv(self._table("panel.psam").select(sample="#IID", pop=pl.lit("GBR"), super_pop=pl.lit("EUR")))
            case "expression":
                names = {f"SimType{n}": name for n, name in enumerate(self.study.expression.dnase, 1)}
                return _tsv(self._table("expression.tsv").rename(names))
        writers = {
            "chain": self.chain,
            "validated": self.vista,
            "hits": self.catalog,
            "experiments": self.encode_metadata,
        }
        return writers[source.kind]()

    def files(self):
        """Each file's content, by the path at which the server is asked for it."""
        files = {f"/{name}": self._bytes(name) for name in self._table("experiments.tsv")["peaks"]}
        for source in {source.path: source for source in self.study.sources}.values():
            content, address = self._content(source), urlsplit(source.path)
            asked = address.path + f"?{address.query}" * bool(address.query)
            files[asked] = gzip.compress(content, 1) if asked.endswith(".gz") else content
        return files

    def redirected(self, text):
        """The study file, with every host replaced and the real files' checksums dropped."""
        return re.sub(r', (sha256|md5) = "\w+"', "", re.sub(r"(https?|ftp)://[^/]+", self.url, text))
