"""The named jobs, the schedule and the sensor. Each builds only what is stale."""

import dagster as dg

from enhancer_assets.assets.factory import partitions
from enhancer_assets.assets.steps import CELL_LINE, TISSUE
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.build import build, local_state
from enhancer_assets.runtime.executors import asset_definitions
from enhancer_assets.runtime.project import Project

REFRESH = "refresh"
SENSOR_SECONDS = 30


def _job(
    project: Project, name: str, description: str, by: tuple[str, ...] = (), comparison: bool = False
) -> dg.JobDefinition:
    @dg.op(name=f"build_{name}", description="Starts a run for each stale result; they are listed under Runs.")
    def build_stale(context: dg.OpExecutionContext) -> None:
        try:
            current = project.reopened()
            tasks = current.graph.select((), comparison, **({by[0]: context.partition_key} if by else {}))
            built = build(current, tasks, context.log.info, refresh=name == REFRESH)
        except InputError as error:
            raise dg.Failure(str(error)) from None
        context.log.info(f"Rebuilt {len(built)} results." if built else "Everything is up to date.")

    @dg.job(
        name=name,
        description=description,
        partitions_def=partitions(project.graph, by),
        executor_def=dg.in_process_executor,
    )
    def job() -> None:
        build_stale()

    return job


def _sensor(project: Project, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(job=job, minimum_interval_seconds=SENSOR_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
    def local_inputs_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes the study when its file, or a local input, has changed since it was last built."""
        state, built_from, seen = (local_state(project), project.folder.manifest().get("local_state"), context.cursor)
        context.update_cursor(state)
        if built_from is None:
            return dg.SkipReason("The study has not been built yet.")
        return dg.SkipReason("No local input has changed.") if state in (built_from, seen) else dg.RunRequest()

    return local_inputs_changed


def definitions(project: Project) -> dg.Definitions:
    study = project.study
    refresh = _job(project, REFRESH, "Looks at every source, remote ones too, and rebuilds everything stale.")
    jobs = [refresh]
    if study.cell_lines:
        jobs.append(_job(project, "one_cell_line", "Everything stale for one cell line.", CELL_LINE))
        jobs.append(_job(project, "comparison", "The whole study, and every contact model.", comparison=True))
    if study.tissues:
        jobs.append(_job(project, "one_tissue", "Everything stale for one tissue.", TISSUE))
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
    return asset_definitions(project, jobs=jobs, schedules=[schedule], sensors=[_sensor(project, refresh)])
