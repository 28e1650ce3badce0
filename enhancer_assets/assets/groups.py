"""Every asset, by its group in the UI: one module a group."""

from enhancer_assets.assets import (
    annotation,
    contact_comparison,
    contact_hubs,
    contact_models,
    contact_motifs,
    contact_pairs,
    contact_validation,
    data_quality,
    reporting,
    snp_sets,
    snp_tests,
    targets,
    tissue_evaluation,
    tissue_models,
)
from enhancer_assets.assets.declaration import DECLARED

_MODULES = {
    "annotation": annotation,
    "data_quality": data_quality,
    "contacts_1_pairs": contact_pairs,
    "contacts_2_model": contact_models,
    "contacts_3_hubs": contact_hubs,
    "contacts_4_motifs": contact_motifs,
    "contacts_5_validation": contact_validation,
    "contacts_6_comparison": contact_comparison,
    "tissues_1_model": tissue_models,
    "tissues_2_evaluation": tissue_evaluation,
    "variants_1_snp_sets": snp_sets,
    "variants_2_tests": snp_tests,
    "variants_3_targets": targets,
    "report": reporting,
}
GROUPS = {
    group: [declared for declared in DECLARED.values() if declared.function.__module__ == module.__name__]
    for group, module in _MODULES.items()
}
