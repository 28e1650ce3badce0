"""The source assets: one for each kind of input file, and `study`.

Dagster calls a result stale only when a direct parent has a new version. So `study` is a parent of every asset, with
one partition for each result, whose version is that result's fingerprint until the planner finds it out of date.
"""

import re
from typing import Any

import dagster as dg

from enhancer_assets.assets.resources import Files
from enhancer_assets.storage.records import Task
from enhancer_assets.study import Study, sources_in

STUDY = dg.AssetKey("study")
PLANNER = "planner"  # the resource that every other is made from
_PATHS_SHOWN = 20


def key_of(files: type[Files[Any]]) -> dg.AssetKey:
    return dg.AssetKey(["files", "_".join(re.findall(r"\w+", files.key.replace("s.<name>", "")))])


def paths_of(files: type[Files[Any]], study: Study, owner: str | None) -> str:
    labels = [source.label for source in sources_in(files.named_in(study, owner or ""))]
    return ", ".join(labels[:_PATHS_SHOWN]) + f" and {len(labels) - _PATHS_SHOWN:,} more" * (len(labels) > _PATHS_SHOWN)


def file_asset(
    files: type[Files[Any]], study: Study, partitions_def: dg.StaticPartitionsDefinition | None
) -> dg.SourceAsset:
    """Named for its study key, and partitioned by whose files they are, so no edit of the study renames it."""
    owners = partitions_def.get_partition_keys() if partitions_def else []

    @dg.observable_source_asset(
        key=key_of(files),
        group_name="inputs",
        description=files.__doc__ or f"The files of `{files.key}`.",
        metadata={owner or "path": paths_of(files, study, owner) for owner in owners or [""]},
        partitions_def=partitions_def,
        required_resource_keys={PLANNER},
    )
    def observe(context: dg.OpExecutionContext) -> dg.DataVersion | dg.DataVersionsByPartition:
        planner = context.resources.planner
        if owners:
            return dg.DataVersionsByPartition({owner: planner.version_of(files, owner) for owner in owners})
        return dg.DataVersion(planner.version_of(files, None))

    return observe


def study_asset(tasks: list[Task]) -> dg.SourceAsset:
    @dg.observable_source_asset(
        key=STUDY,
        group_name="inputs",
        description="The study as each result sees it: its settings, its files, and everything upstream of it.",
        partitions_def=dg.StaticPartitionsDefinition(list(map(str, tasks))),
        required_resource_keys={PLANNER},
    )
    def observe(context: dg.OpExecutionContext) -> dg.DataVersionsByPartition:
        planner = context.resources.planner
        reasons = planner.why_stale(tasks)
        return dg.DataVersionsByPartition({str(task): planner.study_version(task, reasons) for task in tasks})

    return observe


def study_dependency(tasks: list[Task]) -> dg.AssetDep:
    """For the tasks of one asset."""
    if tasks[0].partition is None:
        return dg.AssetDep(STUDY, partition_mapping=dg.SpecificPartitionsPartitionMapping([str(tasks[0])]))
    mapping = {str(task): str(task.partition) for task in tasks}
    return dg.AssetDep(STUDY, partition_mapping=dg.StaticPartitionMapping(mapping))
