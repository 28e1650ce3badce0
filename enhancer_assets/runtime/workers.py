"""Long-lived processes, each running one Dagster run at a time, so that imports are paid for once."""

import logging
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import IJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from enhancer_assets.errors import InputError
from enhancer_assets.runtime import asset_jobs, cores
from enhancer_assets.runtime.full_disk import WithoutDiskNotices, explain_full_disk
from enhancer_assets.runtime.instance import open_instance
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.inputs.locating import FileError
from enhancer_assets.storage.io_manager import PART_OF_BUILD
from enhancer_assets.storage.records import Task

LOCATION_VARIABLE = "ENHANCER_ASSETS_LOCATION"
_DEFAULT_LOCATION = "enhancer_assets.definitions"
_EPOCH_LINE_SECONDS = 10
_project: Project


class _Occasionally(logging.Filter):
    """Lets an epoch's line through to the terminal now and then; Dagster's log has them all."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = time.time()

    def filter(self, record: logging.LogRecord) -> bool:
        if due := record.created - self._shown >= _EPOCH_LINE_SECONDS or "resuming" in record.msg:
            self._shown = record.created
        return due


def _start(project: Project) -> None:
    global _project
    _project = project
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # `score` keeps stdout for its table
    sys.stderr = WithoutDiskNotices(sys.stderr)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("          %(message)s"))
    handler.addFilter(_Occasionally())
    logging.getLogger("enhancer_assets.contacts").addHandler(handler)

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


@cache
def _session() -> tuple[IJob, dg.DagsterInstance]:
    return asset_jobs.asset_job(_project), open_instance(_project, cores.workers_for(_project.study))


def materialize(tasks: list[Task]) -> str | None:
    return run_assets(*_session(), tasks, _project.root)


def run_assets(whole: IJob, instance: dg.DagsterInstance, tasks: list[Task], root: Path) -> str | None:
    """Materializes some assets for one partition, as one run. Returns what went wrong, if anything did."""
    keys, partition = frozenset(dg.AssetKey(task.asset) for task in tasks), tasks[0].partition
    job = whole.get_subset(asset_selection=keys).get_definition()
    # The origin tells the UI which of its jobs to launch, should the run be re-executed.
    location = RegisteredCodeLocationOrigin(os.environ.get(LOCATION_VARIABLE, _DEFAULT_LOCATION))
    run = instance.create_run_for_job(
        job,
        run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        tags={PART_OF_BUILD: "true"} | ({asset_jobs.PARTITION_TAG: partition} if partition else {}),
        asset_selection=keys,
        remote_job_origin=RemoteJobOrigin(RemoteRepositoryOrigin(location, "__repository__"), job.name),
    )
    result = execute_run(whole, run, instance)
    if result.success:
        return None
    errors = {event.step_key: event.step_failure_data.error for event in result.get_step_failure_events()}
    if line := explain_full_disk((error.to_string() for error in errors.values() if error), root):
        return line
    failures = [f"{Task(str(step), partition)}: {_explain(error)}" for step, error in errors.items()]
    return "\n".join(failures) or f"{', '.join(map(str, tasks))} failed. `enhancer-assets ui` shows the run's log."


def _explain(error: Any) -> str:
    """The message of a fault that the user can mend; for any other, the traceback too."""
    while error.cause and error.cls_name.startswith("Dagster"):
        error = error.cause
    if error.cls_name in (InputError.__name__, FileError.__name__):
        return str(error.message).split(": ", 1)[-1].strip()
    return str(error.to_string())


@contextmanager
def worker_pool(project: Project, workers: int) -> Iterator[ProcessPoolExecutor]:
    limits, before = cores.thread_limits(project.study), dict(os.environ)
    others = set(multiprocessing.active_children())
    os.environ.update(limits)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (project,))
    try:
        yield pool
    finally:
        # Every result is on disk by now, or is not wanted.
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        pool.shutdown(cancel_futures=True)
        for name in limits.keys() - before.keys():
            del os.environ[name]
