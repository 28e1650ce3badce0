"""The incremental build, which the command, the jobs, the schedule and the sensor all go through."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import duckdb
from filelock import Timeout

from enhancer_assets.files import PARTIAL_SUFFIX
from enhancer_assets.runtime import freshness, settled
from enhancer_assets.runtime.dispatch import Dispatcher, Say
from enhancer_assets.runtime.graph import REPORT
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.screening import Findings, read_inputs, screen
from enhancer_assets.storage import catalog
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.storage.records import Task
from enhancer_assets.study import is_url

BUILD_LOCK = "build"
_ABANDONED_SECONDS = 600  # a younger partial file may be one that the UI is writing


def local_state(project: Project) -> str:
    """Changes when the study or a local input is touched. It reads no file, so a sensor can poll it."""
    paths = map(Path, [project.study_path, *project.folder.manifest().get("watched", [])])
    return digest(
        [(stat.st_size, stat.st_mtime_ns) if path.exists() and (stat := path.stat()) else None for path in paths]
    )


@contextmanager
def _alone_in(folder: ResultsFolder, say: Say) -> Iterator[None]:
    lock = folder.lock(BUILD_LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another run in {folder.root} to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _watch_inputs(project: Project, inputs: Inputs) -> None:
    files = [file for source in project.study.sources for file in (source, *inputs.locator.companions(source).values())]
    for source in project.study.contacts.experiments:
        files += Findings().attempt(partial(inputs.listed, source)) or []  # any fault is reported with the others
    project.folder.describe(watched=[file.location for file in files if not is_url(file.location)])
    project.folder.describe(local_state=local_state(project))


def _note_unfinished(project: Project, started: Iterable[Task] = (), finished: Iterable[Task] = ()) -> None:
    """A task is unfinished from when a build is asked for it until any build has seen to it."""
    listed = {*project.folder.manifest().get("unfinished", []), *map(str, started)} - set(map(str, finished))
    unfinished = sorted(listed & set(map(str, project.graph.tasks)))
    project.folder.describe(unfinished=unfinished, complete=not unfinished)


def _retire_leftovers(planner: Planner, whole_study: bool) -> None:
    """Moves aside the results of assets that the study no longer has, and on-request ones now out of date."""
    graph = planner.graph
    kept = set(map(str, graph.tasks))
    if whole_study:
        kept -= {str(task) for task in planner.out_of_date(with_report=False) if graph.declared[task.asset].on_request}
    for task, record in list(planner.records):
        if record.fingerprint and task not in kept:
            planner.records.retire(task, record)


def _tidy(planner: Planner) -> None:
    """After a whole build, nothing that an interrupted one left behind is of use."""
    planner.inputs.parser.forget_others()
    for name in ("tables", "models", "exports", "figures", "records", "cache"):
        for path in (planner.folder.root / name).rglob(f".*{PARTIAL_SUFFIX}"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()


def _screen(planner: Planner, tasks: list[Task]) -> tuple[list[Task], dict[str, str]]:
    """The tasks to build and the checksums of their inputs, once no fault has been found in either."""
    findings = Findings()
    read_inputs(planner.inputs, [source for task in tasks for source in planner.sources(task)], findings)
    findings.raise_errors()
    stale = list(planner.why_stale(tasks))
    screen(planner, stale, findings)
    findings.raise_errors()
    planner.folder.checksums.save()
    return stale, {reading.source.label: reading.sha256 for reading in findings.readings}


def _settle(project: Project, dispatcher: Dispatcher) -> None:
    """Takes a last look, and tells the manifest, Dagster and the next command what is still out of date."""
    planner = Planner(project, "none")
    stale = {str(task): reason for task, reason in planner.out_of_date().items()}
    project.folder.describe(settings=planner.settings, out_of_date=stale)
    if dispatcher.built:
        dispatcher.tell_dagster(planner)
    planner.folder.checksums.save()
    stamps = planner.inputs.locator.stamps | {str(project.study_path): project.stamp}
    settled.remember(project.folder, project.study_path, stamps, freshness.describe(project.folder, stale))


def build(project: Project, tasks: list[Task], say: Say, refresh: bool = False, report: bool = True) -> list[Task]:
    """Builds whichever of the tasks are stale, then the report. Returns those that were built."""
    planner, folder = Planner(project, "changed" if refresh else "missing"), project.folder
    whole_study = set(project.graph.select()) <= set(tasks)
    tasks = [task for task in tasks if task != REPORT]
    with _alone_in(folder, say), Dispatcher(project, say) as dispatcher:
        settled.forget(folder)
        _note_unfinished(project, started=tasks)
        try:
            if whole_study or "local_state" not in folder.manifest():
                _watch_inputs(project, planner.inputs if whole_study else Inputs(project.study, folder, "none"))
            stale, checksums = _screen(planner, tasks)
            if stale:
                say(f"{len(stale)} of {len(tasks)} results are missing or may be stale.")
                dispatcher.tell_dagster(Planner(project, "none"))
            dispatcher.run(planner, stale)
            _retire_leftovers(planner, whole_study)
            dispatcher.run(Planner(project), [REPORT] * report)
        except BaseException:
            # What was built is served, but a full disk must not hide the first fault.
            with suppress(OSError, duckdb.Error):
                catalog.publish(folder)
            raise
        catalog.publish(folder)
        folder.describe(inputs=({} if whole_study else folder.manifest().get("inputs", {})) | checksums)
        _note_unfinished(project, finished=project.graph.tasks if whole_study else tasks)
        if whole_study:
            _tidy(planner)
        _settle(project, dispatcher)
    return dispatcher.built
