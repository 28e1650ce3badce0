"""A study together with its results folder, as the command line or the environment names them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from enhancer_assets.assets.builder import Builder
from enhancer_assets.assets.graph import Graph
from enhancer_assets.storage import ownership
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs import Inputs
from enhancer_assets.study import DEMO, Study, load_study, results_path

STUDY_VARIABLE, RESULTS_VARIABLE = "ENHANCER_ASSETS_STUDY", "ENHANCER_ASSETS_RESULTS"


@dataclass(frozen=True)
class Project:
    study_path: Path
    study: Study
    root: Path

    @classmethod
    def open(cls, study_path: Path | None, results: Path | None, adopt: bool = False) -> Self:
        """With no study, it is the simulated demo, which is written into the results folder."""
        if study_path is None:
            from enhancer_assets.simulate.study import write_demo

            folder = ResultsFolder(results or results_path(DEMO))
            study_path = folder.root / "simulated_inputs" / "study.toml"
            if not study_path.exists():
                ownership.claim(folder, ownership.Claimant(DEMO, study_path), adopt)
                write_demo(study_path.parent)
        study = load_study(study_path)
        project = cls(study_path.resolve(), study, (results or results_path(study.name)).resolve())
        ownership.claim(project.folder, ownership.Claimant(study.name, project.study_path, study.sources), adopt)
        return project

    @classmethod
    def from_environment(cls) -> Self:
        study, results = (
            Path(given) if (given := os.environ.get(name)) else None for name in (STUDY_VARIABLE, RESULTS_VARIABLE)
        )
        return cls.open(study, results)

    @property
    def environment(self) -> dict[str, str]:
        return {STUDY_VARIABLE: str(self.study_path), RESULTS_VARIABLE: str(self.root)}

    @property
    def folder(self) -> ResultsFolder:
        return ResultsFolder(self.root)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.study)

    def reopened(self) -> Self:
        """With the study file as it is now."""
        return self.open(self.study_path, self.root)

    def builder(self, refresh: bool = False) -> Builder:
        folder = self.folder
        return Builder(self.graph, folder, Inputs(self.study, folder, refresh))

    def __reduce__(self) -> tuple[type, tuple[Path, Study, Path]]:
        return type(self), (self.study_path, self.study, self.root)
