"""The incremental build, which the command, the jobs, the schedule and the sensor all go through."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import duckdb
from filelock import Timeout

from enhancer_assets.assets.builder import Builder
from enhancer_assets.assets.graph import REPORT, Task
from enhancer_assets.files import PARTIAL_SUFFIX
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.scheduling import Say, Scheduler
from enhancer_assets.runtime.screening import Findings, read_inputs, screen
from enhancer_assets.runtime.staleness import stale
from enhancer_assets.storage import catalog
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.study import is_url

_ABANDONED_SECONDS = 600  # a younger partial file may be one that the UI is writing


def local_state(project: Project) -> str:
    """Changes when the study or a local input is touched. It reads no file, so a sensor can poll it."""
    listed = project.folder.manifest().get("watched", [])
    stats = [
        (stat.st_size, stat.st_mtime_ns) if (path := Path(name)).exists() and (stat := path.stat()) else None
        for name in listed
    ]
    return digest([project.study_path.stat().st_mtime_ns, stats])


@contextmanager
def _alone_in(folder: ResultsFolder, say: Say) -> Iterator[None]:
    lock = folder.lock("build")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another run in {folder.root} to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _watch_inputs(project: Project, builder: Builder) -> None:
    inputs, findings = builder.inputs, Findings()
    files = [file for source in project.study.sources for file in (source, *inputs.companions(source).values())]
    for source in project.study.contacts.experiments:
        files += findings.attempt(partial(inputs.listed, source)) or []  # any fault is reported with the others
    builder.folder.describe(watched=[file.location for file in files if not is_url(file.location)])
    builder.folder.describe(local_state=local_state(project))


def _retire_leftovers(builder: Builder, whole_study: bool) -> None:
    """Moves aside the results of assets that the study no longer has, and on-request ones now out of date."""
    tasks = builder.graph.tasks
    kept = set(map(str, tasks))
    if whole_study:
        on_request = [task for task in tasks if task.step.on_request and builder.folder.record(str(task))]
        kept -= set(map(str, stale(builder, on_request)))
    for task, record in list(builder.folder.records()):
        if task not in kept:
            builder.folder.retire(task, record)


def _tidy(builder: Builder) -> None:
    """After a whole build, nothing that an interrupted one left behind is of use."""
    builder.inputs.forget_others()
    folder = builder.folder
    for name in ("tables", "models", "exports", "figures", "records", "cache"):
        for path in (folder.root / name).rglob(f".*{PARTIAL_SUFFIX}"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()


def build(project: Project, tasks: list[Task], say: Say, refresh: bool = False, report: bool = True) -> list[Task]:
    """Builds whichever of the tasks are stale, then the report. Returns those that were built."""
    builder = project.builder(refresh)
    folder, graph = builder.folder, builder.graph
    whole_study = set(graph.select()) <= set(tasks)
    tasks = [task for task in tasks if task.step.name != REPORT]
    with _alone_in(folder, say), Scheduler(project, builder, say) as scheduler:
        was_complete = folder.manifest().get("complete", True)
        folder.describe(complete=False)
        try:
            if whole_study:
                _watch_inputs(project, builder)
            findings = Findings()
            sources = [source for task in tasks for source in graph.sources(task)]
            read_inputs(builder, sources, findings)
            findings.raise_errors()
            to_build = stale(builder, tasks)
            screen(builder, to_build, findings)
            findings.raise_errors()
            folder.checksums.save()
            if to_build:
                say(f"{len(to_build)} of {len(tasks)} results are missing or may be stale.")
            scheduler.run(to_build)
            _retire_leftovers(builder, whole_study)
            if report:
                scheduler.run(stale(builder, [Task(graph.steps[REPORT])]))
        except BaseException:
            # What was built is served, but a full disk must not hide the first fault.
            with suppress(OSError, duckdb.Error):
                catalog.publish(folder)
            raise
        catalog.publish(folder)
        checksums = {reading.summary["source"]: reading.summary["sha256"] for reading in findings.readings}
        earlier = {} if whole_study else folder.manifest().get("inputs", {})
        folder.describe(complete=whole_study or was_complete, settings=builder.settings(), inputs=earlier | checksums)
        if whole_study:
            _tidy(builder)
        folder.checksums.save()
    return scheduler.built
