"""The tables that describe the inputs themselves."""

import dataframely as dy

from enhancer_assets.storage.schemas.columns import Interval, matrix, text, whole


class Genes(Interval):
    gene_id = text("Its id, without a version", primary_key=True)
    gene = text("Its symbol")
    strand = text("`+` or `-`", nullable=True)
    tss = whole("Its transcription start, 1-based")


class Motifs(dy.Schema):
    motif_id = text("The motif's id", primary_key=True)
    tf = text("Its transcription factor")
    family = text("The factor's family in JASPAR, or else its own name")
    matrix = matrix()


class InputFiles(dy.Schema):
    source = text("The file, as the study names it")
    kind = text("What the study uses it for")
    format = text("What it was taken to be")
    columns_read = text("The column that was taken for each role", nullable=True)
    kept = whole("Rows kept; null for a file that is read in place", nullable=True)
    rejected = whole("Rows listed in `rejected_rows`")
    set_aside = text("Rows that the study's own settings leave out, by reason", nullable=True)
    warnings = text("What may be wrong with it, or with how it was read", nullable=True)
    sha256 = text("The file's checksum")


class RejectedRows(dy.Schema):
    source = text("The file, as the study names it")
    kind = text("What the study uses it for")
    line = whole("The line in that file, from 1")
    reason = text("Why it was left out")
