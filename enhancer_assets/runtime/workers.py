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
from typing import Any

import dagster as dg

from enhancer_assets.assets.factory import partition_key
from enhancer_assets.assets.graph import STEPS, Task
from enhancer_assets.runtime import cores, executors
from enhancer_assets.runtime.full_disk import WithoutDiskNotices, explain_full_disk
from enhancer_assets.runtime.instance import open_instance
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.io_manager import MANAGED_TAG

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
def _session() -> tuple[dg.JobDefinition, dg.DagsterInstance]:
    return executors.asset_job(_project), open_instance(_project, cores.workers_for(_project.study))


def materialize(names: list[str], values: tuple[str, ...]) -> str | None:
    """Materializes some assets for one partition, as one run. Returns what went wrong, if anything did."""
    job, instance = _session()
    key = partition_key(Task(STEPS[names[0]], values))
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    options: dict[str, Any] = {"instance": instance, "run_config": quiet, "raise_on_error": False}
    tags = {MANAGED_TAG: "true"}
    if _project.study.execution.broker:
        result = executors.execute_on_celery(_project, names, key, tags, **options)
    else:
        selection = list(map(dg.AssetKey, names))
        result = job.execute_in_process(partition_key=key, tags=tags, asset_selection=selection, **options)
    if result.success:
        return None
    events = result.get_step_failure_events()
    if line := explain_full_disk((event.step_failure_data.error.to_string() for event in events), _project.root):
        return line
    failures = [f"{'/'.join([event.step_key, *values])}: {_explain(event.step_failure_data.error)}" for event in events]
    return "\n".join(failures) or f"{', '.join(names)} failed. `enhancer-assets ui` shows the run's log."


def _explain(error: Any) -> str:
    """The message of a fault that the user can mend; for any other, the traceback too."""
    while error.cause and error.cls_name.startswith("Dagster"):
        error = error.cause
    if error.cls_name == "Failure":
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
