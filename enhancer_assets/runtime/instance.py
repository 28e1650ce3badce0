"""The Dagster instance in the results folder, which the command and the UI share."""

import os

import dagster as dg

from enhancer_assets.files import write_atomically
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.io_manager import PART_OF_BUILD

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: {runs}
python_logs:
  python_log_level: INFO
  managed_python_loggers:
    - enhancer_assets
run_monitoring:
  enabled: true
"""


def open_instance(project: Project, runs: int) -> dg.DagsterInstance:
    """Writes `dagster.yaml` once; users may edit it."""
    home = project.folder.dagster_home
    with project.folder.lock("dagster home"):
        if not (home / "dagster.yaml").exists():
            write_atomically(home / "dagster.yaml", _SETTINGS.format(runs=runs))
        os.environ["DAGSTER_HOME"] = str(home)
        return dg.DagsterInstance.from_config(str(home))


def close_unfinished_runs(instance: dg.DagsterInstance) -> None:
    """Fails the runs that an interrupted build left open, which would hold places in the UI's queue."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={PART_OF_BUILD: "true"})):
        if not run.parent_run_id:  # a re-execution inherits the tag, but is the UI's own
            instance.report_run_failed(run, "The build that started this run was interrupted.")
