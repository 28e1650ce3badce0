"""GWAS seeds, LD, SNP sets, their tests, and target genes."""
