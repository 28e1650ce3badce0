"""What `query` and `open_results` say of results that are out of date."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from enhancer_assets.errors import InputError
from enhancer_assets.runtime import settled
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.records import Records

_CAUSES_SHOWN = 3


def describe(folder: ResultsFolder, stale: Mapping[str, str]) -> list[str]:
    """`stale` has the planner's reasons, by task. The records add any result of a user's own asset."""
    warnings = []
    if not folder.manifest().get("complete"):
        warnings.append("The last run did not finish, so results may be missing or older than their inputs.")
    partitions: dict[str, list[str]] = defaultdict(list)
    for task in sorted({*stale, *Records(folder).behind()} - {"report"}):
        asset, _, partition = task.partition("/")
        partitions[asset] += filter(None, [partition])
    if names := [asset + f" ({', '.join(own)})" * bool(own) for asset, own in partitions.items()]:
        causes = [f" {task}: {why}." for task, why in stale.items() if not why.endswith("is out of date")]
        warnings.append(
            f"These are damaged or out of date until they are built again: {', '.join(names)}."
            + "".join(causes[:_CAUSES_SHOWN])
        )
    return warnings


def _study_file(folder: ResultsFolder) -> Path | None:
    """Where the manifest last saw it, unless it has moved along with the folder."""
    manifest = folder.manifest()
    if not (recorded := manifest.get("study_file")):
        return None
    moved_along = folder.root / os.path.relpath(recorded, manifest["results_folder"])
    return next((path.resolve() for path in (moved_along, Path(recorded)) if path.is_file()), None)


def warnings_for(folder: ResultsFolder, study_file: Path | None = None) -> list[str]:
    """Results that travel without their study are judged by their records alone."""
    if not (study_file := study_file or _study_file(folder)):
        return describe(folder, {})
    if known := settled.recall(folder, study_file):
        return list(known["warnings"])
    from enhancer_assets.runtime.planner import Planner
    from enhancer_assets.runtime.project import Project

    try:
        planner = Planner(Project.at(study_file, folder.root), "none")
        stale = {str(task): why for task, why in planner.out_of_date(with_report=False).items()}
    except (InputError, OSError) as error:
        return [*describe(folder, {}), f"The results could not be compared with the study: {error}"]
    ours = set(map(str, planner.graph.tasks))
    stale |= {
        task: "the study no longer gives it"
        for task, record in planner.records
        if record.fingerprint and task not in ours
    }
    with suppress(OSError):  # the folder may be read-only
        planner.folder.checksums.save()
    return describe(folder, stale)
