"""One small panel, written in every form that LD comes in."""

import struct

import numpy as np
import pgenlib
from Bio import bgzf

PEOPLE = 61
POSITIONS = 200 * np.arange(1, 31)
_VCF_HEADER = (
    '##fileformat=VCFv4.2\n##contig=<ID=1,length=10000>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
)


def dosages_with_ld():
    rng = np.random.default_rng(0)
    shape = (len(POSITIONS), PEOPLE)
    dosages = np.where(
        rng.random(shape) < np.resize([0.1, 0.05, 0.9, 0.3, 0.2], (shape[0], 1)),
        rng.integers(3, size=shape),
        rng.integers(3, size=PEOPLE),
    )
    return np.where(rng.random(shape) < 0.03, -9, dosages).astype(np.int8)


def r_squared(one, other):
    called = (one >= 0) & (other >= 0)
    return np.corrcoef(one[called], other[called])[0, 1] ** 2


def write_bed(path, dosages):
    codes = np.pad(np.where(dosages < 0, 1, np.array([3, 2, 0])[dosages.clip(0)]), ((0, 0), (0, -dosages.shape[1] % 4)))
    path.write_bytes(
        b"\x6c\x1b\x01" + (codes.reshape(len(codes), -1, 4) << [0, 2, 4, 6]).sum(axis=2).astype(np.uint8).tobytes()
    )


def _plink1(folder, dosages):
    write_bed(folder / "p.bed", dosages)
    (folder / "p.bim").write_text(
        "".join(f"1\trs{n}\t0\t{at}\t{'AG'[n % 2]}\t{'GA'[n % 2]}\n" for n, at in enumerate(POSITIONS))
    )
    (folder / "p.fam").write_text("".join(f"F P{n} 0 0 0 -9\n" for n in range(PEOPLE)))
    return "p.bed"


def _plink2(folder, dosages):
    with pgenlib.PgenWriter(bytes(folder / "p.pgen"), PEOPLE, len(dosages), False) as writer:
        writer.append_biallelic_batch(dosages)
    (folder / "p.pvar").write_text(
        "##source=test\n#CHROM\tPOS\tID\tREF\tALT\n"
        + "".join(f"1\t{at}\trs{n}\tA\tG\n" for n, at in enumerate(POSITIONS))
    )
    (folder / "p.psam").write_text("#IID\tSEX\n" + "".join(f"P{n}\tNA\n" for n in range(PEOPLE)))
    return "p.pgen"


def _vcf_parts(dosages, with_ids):
    header = _VCF_HEADER + "\t".join(
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *(f"P{n}" for n in range(PEOPLE))]
    )
    calls = ("\t".join({0: "0|0", 1: "0|1", 2: "1|1", -9: "./."}[dosage] for dosage in row) for row in dosages)
    return header + "\n", "".join(
        f"1\t{at}\t{f'rs{n}' if with_ids else '.'}\tA\tG\t.\t.\t.\tGT\t{row}\n"
        for n, (at, row) in enumerate(zip(POSITIONS, calls, strict=True))
    )


def _vcfs_without_ids(folder, dosages):
    header, records = _vcf_parts(dosages, False)
    (folder / "1.vcf").write_text(header + records)
    (folder / "X.vcf").write_text(header.replace("ID=1,", "ID=X,") + "X" + records.splitlines()[0][1:] + "\n")
    return ["1.vcf", "X.vcf"]


def _indexed_vcf(folder, dosages):
    header, records = _vcf_parts(dosages, True)
    with bgzf.BgzfWriter(folder / "p.vcf.gz") as file:
        file.write(header)
        first = file.tell()
        file.write(records)
        stop = file.tell()
    # A tabix index of one chromosome, whose records all lie in the first 16 kb bin.
    with bgzf.BgzfWriter(folder / "p.vcf.gz.tbi") as index:
        index.write(
            b"TBI\1"
            + struct.pack("<8i", 1, 2, 1, 2, 0, ord("#"), 0, 2)
            + b"1\0"
            + struct.pack("<iIiQQiQ", 1, 4681, 1, first, stop, 1, first)
        )
    return "p.vcf.gz"


def _table(header, row):
    def write(folder, dosages):
        lines = (
            row.format(
                n=n, at=at, seed_at=POSITIONS[10], distance=at - POSITIONS[10], r2=r_squared(dosages[10], dosages[n])
            )
            for n, at in enumerate(POSITIONS)
        )
        (folder / "table").write_text("\n".join([header, *lines]) + "\n")
        return "table"

    return write


WRITERS = {
    "plink1": _plink1,
    "plink2": _plink2,
    "vcfs without ids": _vcfs_without_ids,
    "indexed vcf": _indexed_vcf,
    "plink table": _table(
        " CHR_A   BP_A  SNP_A  CHR_B   BP_B  SNP_B   R2 ", "   1  {at}  rs{n}   1  {seed_at}  rs10  {r2} "
    ),
    "snap": _table(
        "SNP\tProxy\tDistance\tRSquared\tChromosome\tCoordinate", "rs10\trs{n}\t{distance}\t{r2}\tchr1\t{at}"
    ),
    "ldproxy": _table("RS_Number\tCoord\tAlleles\tDistance\tR2", "{n}\trs{n}\tchr1:{at}\t(A/G)\t{distance}\t{r2}"),
}
