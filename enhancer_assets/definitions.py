"""What Dagster loads. ENHANCER_ASSETS_STUDY and ENHANCER_ASSETS_RESULTS choose the study and its folder."""

from enhancer_assets.runtime.jobs import definitions
from enhancer_assets.runtime.project import Project

defs = definitions(Project.from_environment())
