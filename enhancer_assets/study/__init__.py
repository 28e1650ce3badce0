"""The study file as a typed, validated model."""

from enhancer_assets.study.analyses import CellLine, Comparison, Contacts, GenomeSection, Study, Tissue
from enhancer_assets.study.model_settings import (
    CONTROLS,
    SCHEMES,
    EnContactSettings,
    MultiInstanceSettings,
    MultiscaleSettings,
    Recipe,
    SvmSettings,
)
from enhancer_assets.study.sources import Source, Sources, is_url, sources_in, without_secrets
from enhancer_assets.study.study_file import DEMO, load_study, results_path

__all__ = [
    "CONTROLS",
    "DEMO",
    "SCHEMES",
    "CellLine",
    "Comparison",
    "Contacts",
    "EnContactSettings",
    "GenomeSection",
    "MultiInstanceSettings",
    "MultiscaleSettings",
    "Recipe",
    "Source",
    "Sources",
    "Study",
    "SvmSettings",
    "Tissue",
    "is_url",
    "load_study",
    "results_path",
    "sources_in",
    "without_secrets",
]
