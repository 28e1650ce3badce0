"""The report, built from whatever results there are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from enhancer_assets.assets.declaration import file_asset
from enhancer_assets.assets.resources import Scope, StudyResource
from enhancer_assets.report.page import Results, report_files
from enhancer_assets.storage.checksums import digest


@dataclass(frozen=True)
class StoredResults(StudyResource):
    """Every result that has been built, without asking for any that has not."""

    read: Callable[[], Results]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.results)

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        results = scope.results()
        return {"the study": digest(results.settings), "a result": digest([results.versions, results.out_of_date])}


@file_asset()
def report(results: StoredResults) -> dict[str, bytes]:
    """`report.html`, one self-contained page; its figures as SVG; and an IGV session for the exported tracks."""
    return report_files(results.read())
