"""Enhancer contacts, hub enhancers, tissue enhancers and the genes behind GWAS hits."""
