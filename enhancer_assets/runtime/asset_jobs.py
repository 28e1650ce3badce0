"""A study's assets with all that they need to run: resources, checks and an executor."""

import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.code_pointer import CustomPointer, ModuleCodePointer
from dagster._core.definitions.job_base import IJob, InMemoryJob
from dagster._core.definitions.reconstruct import ReconstructableRepository

from enhancer_assets.assets.declaration import Declaration
from enhancer_assets.assets.resources import StudyResource
from enhancer_assets.runtime.celery_queue import celery_executor_for
from enhancer_assets.runtime.observations import StudyLedger
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.sources import PLANNER
from enhancer_assets.storage.io_manager import ResultsIOManager
from enhancer_assets.storage.records import Task

# Dagster's version is pinned, so its notices about young features give users nothing to act on.
warnings.filterwarnings("ignore", category=dg.BetaWarning)
warnings.filterwarnings("ignore", category=dg.PreviewWarning)

PARTITION_TAG = "dagster/partition"


def _study_resource(kind: type[StudyResource]) -> dg.ResourceDefinition:
    def of_this_partition(context: dg.InitResourceContext) -> StudyResource:
        partition = context.run.tags.get(PARTITION_TAG) if context.run else None
        return kind.of(context.resources.planner.scope(partition))

    return dg.ResourceDefinition(of_this_partition, description=kind.__doc__, required_resource_keys={PLANNER})


def _resources(project: Project) -> dict[str, Any]:
    @dg.resource
    def planner(context: dg.InitResourceContext) -> Iterator[Planner]:
        project.folder.require_study(project.study.name)
        chosen = context.run and context.run.asset_selection
        with project.folder.working_on(", ".join(sorted(key.to_user_string() for key in chosen or ()))):
            yield Planner(project)

    @dg.io_manager(required_resource_keys={PLANNER})
    def io_manager(context: dg.InitResourceContext) -> ResultsIOManager:
        own = context.resources.planner
        return ResultsIOManager(own.records, StudyLedger(own), project.study.simulated)

    kinds = {name: kind for asset in project.graph.declared.values() for name, kind in asset.resources.items()}
    return {name: _study_resource(kind) for name, kind in kinds.items()} | {PLANNER: planner, "io_manager": io_manager}


def _check(declared: Declaration, name: str, project: Project) -> dg.AssetChecksDefinition:
    """The finding is made as the table is stored, since the report and the command show it too."""

    @dg.asset_check(
        asset=declared.name,
        name=name,
        partitions_def=project.graph.partitions_def(declared.by),
        required_resource_keys={PLANNER},
    )
    def check(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        partition = context.run.tags[PARTITION_TAG] if declared.by else None
        record = context.resources.planner.records.get(Task(declared.name, partition))
        passed, said = (record and record.check) or (False, "the table has not been built")
        return dg.AssetCheckResult(passed=passed, severity=dg.AssetCheckSeverity.WARN, metadata={"finding": said})

    return check


def asset_definitions(project: Project, listed_only: Collection[str] = (), **more: Any) -> dg.Definitions:
    """The assets that are `listed_only` show in the lineage, but the UI cannot materialize them."""
    graph, broker = project.graph, project.study.execution.broker
    return dg.Definitions(
        assets=[
            *graph.source_assets,
            *(
                dg.AssetsDefinition(specs=list(asset.specs)) if asset.key.path[0] in listed_only else asset
                for asset in graph.assets
            ),
        ],
        asset_checks=[
            _check(declared, declared.table.check.__name__, project)
            for declared in graph.declared.values()
            if declared.table and declared.table.check
        ],
        resources=_resources(project),
        executor=celery_executor_for(broker) if broker else dg.in_process_executor,
        **more,
    )


def _reconstructed(study: str, results: str) -> dg.Definitions:
    return asset_definitions(Project.open(Path(study), Path(results)))


def asset_job(project: Project) -> IJob:
    """The job behind the UI's Materialize buttons. For Celery, it comes with a way for a worker to make it again."""
    job = asset_definitions(project).resolve_implicit_global_asset_job_def()
    if not project.study.execution.broker:
        return InMemoryJob(job)
    where = [str(project.study_path), str(project.root)]
    pointer = CustomPointer(ModuleCodePointer(__name__, _reconstructed.__name__), where, [])
    return ReconstructableRepository(pointer).get_reconstructable_job(job.name)
