"""A study together with its results folder, as the command line or the environment names them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from enhancer_assets.runtime.graph import StudyGraph
from enhancer_assets.storage import ownership
from enhancer_assets.storage.checksums import stamp_of
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.records import Records
from enhancer_assets.study import DEMO, Study, load_study, results_path

STUDY_VARIABLE, RESULTS_VARIABLE = "ENHANCER_ASSETS_STUDY", "ENHANCER_ASSETS_RESULTS"


@dataclass(frozen=True)
class Project:
    study_path: Path
    study: Study
    root: Path
    stamp: list[int] | None = None  # of the study file, from before it was read

    @classmethod
    def at(cls, study_path: Path, results: Path | None) -> Self:
        """Lays no claim to the folder."""
        stamp, study = stamp_of(study_path), load_study(study_path)
        return cls(study_path.resolve(), study, (results or results_path(study.name)).resolve(), stamp)

    @classmethod
    def open(cls, study_path: Path | None, results: Path | None, adopt: bool = False) -> Self:
        """With no study, it is the simulated demo, which is written into the results folder."""
        if study_path is None:
            from enhancer_assets.simulate.study import write_demo

            folder = ResultsFolder(results or results_path(DEMO))
            study_path = folder.demo_study
            if not study_path.exists():
                ownership.claim(folder, ownership.Claimant(DEMO, study_path), adopt)
                write_demo(study_path.parent)
        project = cls.at(study_path, results)
        claimant = ownership.Claimant(project.study.name, project.study_path, project.study.sources)
        ownership.claim(project.folder, claimant, adopt)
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

    @property
    def records(self) -> Records:
        return Records(self.folder)

    @cached_property
    def graph(self) -> StudyGraph:
        return StudyGraph(self.study)

    def not_asked_for(self) -> set[str]:
        """The assets on request that nobody has requested. Materializing all would start them, were they offered."""
        asked = [*(task for task, _ in self.records), *self.folder.manifest().get("unfinished", [])]
        on_request = {name for name, declared in self.graph.declared.items() if declared.on_request}
        return on_request - {task.split("/")[0] for task in asked}

    def reopened(self) -> Self:
        """With the study file as it is now."""
        return self.open(self.study_path, self.root)

    def __reduce__(self) -> tuple[type, tuple[Path, Study, Path]]:
        return type(self), (self.study_path, self.study, self.root)
