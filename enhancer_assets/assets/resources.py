"""What the assets' resources are made from. Each holds just one part of the study, so that only it stales a result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from dagster._core.definitions.resource_annotation import TreatAsResourceParam
from pydantic import BaseModel

from enhancer_assets.report.page import Results
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.storage.records import Records
from enhancer_assets.study import Source, Study

T = TypeVar("T")


def as_data(value: Any, of_source: Callable[[Source], Any]) -> Any:
    """A part of the study as plain data."""
    if isinstance(value, Source):
        return of_source(value)
    if isinstance(value, BaseModel | dict):
        return {name: as_data(item, of_source) for name, item in dict(value).items()}
    return [as_data(item, of_source) for item in value] if isinstance(value, tuple | list) else value


@dataclass(frozen=True)
class Scope:
    """The study, as one partition sees it."""

    study: Study
    owner: str  # the partition's cell line or tissue
    scheme: str
    inputs: Inputs
    records: Records
    checkpoints: Callable[[str], Path]  # where an asset keeps its unfinished training
    results: Callable[[], Results]

    def load(self, named: Any) -> Any:
        """The files in a part of the study, in the same lists and dicts."""
        return as_data(named, self.inputs.load)


class StudyResource(TreatAsResourceParam):
    """Settings, as a frozen dataclass whose fields are named for their study keys."""

    @classmethod
    def of(cls, scope: Scope) -> Self:
        raise NotImplementedError

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        """Its share of a result's fingerprint."""
        return as_data(vars(cls.of(scope)), scope.inputs.version)


@dataclass(frozen=True)
class Files(StudyResource, Generic[T]):
    """The files of one study key, read only when asked for. Each kind is also a source asset."""

    read: Callable[[], T]
    key: ClassVar[str]

    @staticmethod
    def named_in(study: Study, owner: str) -> Any:
        raise NotImplementedError

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(lambda: scope.load(cls.named_in(scope.study, scope.owner)))

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        return {cls.key: digest(as_data(cls.named_in(scope.study, scope.owner), scope.inputs.version))}
