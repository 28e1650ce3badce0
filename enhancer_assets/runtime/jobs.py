"""The named jobs and the schedule. Each builds only what is stale."""

import os

import dagster as dg

from enhancer_assets.errors import InputError
from enhancer_assets.runtime.asset_jobs import asset_definitions
from enhancer_assets.runtime.build import build
from enhancer_assets.runtime.graph import COMPARISON, SCAN
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.sensors import sensors
from enhancer_assets.runtime.workers import LOCATION_VARIABLE

REFRESH = "refresh"


def _job(project: Project, name: str, description: str, by: tuple[str, ...] = (), extra: str = "") -> dg.JobDefinition:
    @dg.op(name=f"build_{name}", description="Starts a run for each stale result; they are listed under Runs.")
    def build_stale(context: dg.OpExecutionContext) -> None:
        if origin := context.run.remote_job_origin:
            os.environ[LOCATION_VARIABLE] = origin.location_name
        try:
            current = project.reopened()
            names = [task.asset for task in current.graph.select()] + [extra] * bool(extra)
            tasks = current.graph.select(names, False, **dict.fromkeys(by, context.partition_key if by else ""))
            built = build(current, tasks, context.log.info, refresh=name == REFRESH)
        except InputError as error:
            raise dg.Failure(str(error)) from None
        context.log.info(f"Rebuilt {len(built)} results." if built else "Everything is up to date.")

    @dg.job(
        name=name,
        description=description,
        partitions_def=project.graph.partitions_def(by),
        executor_def=dg.in_process_executor,
    )
    def job() -> None:
        build_stale()

    return job


def definitions(project: Project) -> dg.Definitions:
    study = project.study
    refresh = _job(project, REFRESH, "Looks at every source, remote ones too, and rebuilds everything stale.")
    jobs = [refresh]
    if study.cell_lines:
        jobs.append(_job(project, "one_cell_line", "Everything stale for one cell line.", ("cell_line",)))
        jobs.append(_job(project, "comparison", "The whole study, and every contact model.", extra=COMPARISON))
    if study.tissues:
        jobs.append(_job(project, "one_tissue", "Everything stale for one tissue.", ("tissue",)))
        jobs.append(_job(project, "scan_genome", "The whole study, and the scan of the genome.", extra=SCAN))
    try:
        schedule = dg.ScheduleDefinition(
            name="scheduled_refresh",
            job=refresh,
            cron_schedule=study.refresh.cron,
            execution_timezone=study.refresh.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f"refresh.cron or refresh.timezone is not valid: {error}") from None
    return asset_definitions(
        project, project.not_asked_for(), jobs=jobs, schedules=[schedule], sensors=sensors(project, refresh)
    )
