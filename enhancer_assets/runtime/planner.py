"""The one place that decides what is stale, by one fingerprint: code, settings, files and upstream results."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from enhancer_assets.assets.resources import Files, Scope, as_data
from enhancer_assets.errors import InputError
from enhancer_assets.report.page import Results
from enhancer_assets.runtime.graph import REPORT
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage import catalog
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.storage.inputs.locating import Downloads
from enhancer_assets.storage.io_manager import gather
from enhancer_assets.storage.records import Record, Records, Task
from enhancer_assets.study import Source, sources_in

_HASH_LENGTH = 16


def _changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterable[str]:
    """What differs, in words: a setting by its values, and anything that is only a hash by its name."""
    for name in (name for name in {**before, **now} if before.get(name) != now.get(name)):
        old, new = before.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new)
        elif max(len(shown := json.dumps(old)), len(json.dumps(new))) < _HASH_LENGTH:
            yield f"it was built with {name} = {shown}"
        else:
            yield f"{name} has changed"


class Planner:
    """It takes the study and its files as it first finds them, so make a new one to look again."""

    def __init__(self, project: Project, downloads: Downloads = "missing") -> None:
        self.project, self.study, self.graph, self.folder = project, project.study, project.graph, project.folder
        self.records, self.inputs = Records(self.folder), Inputs(self.study, self.folder, downloads)
        self._made_from: dict[Task, dict[str, Any]] = {}

    def scope(self, partition: str | None) -> Scope:
        owner, _, scheme = (partition or "").partition("|")
        return Scope(
            self.study,
            owner,
            scheme,
            self.inputs,
            self.records,
            checkpoints=lambda asset: self.folder.checkpoints / self.provenance(Task(asset, partition))["fingerprint"],
            results=lambda: self.results,
        )

    def sources(self, task: Task) -> list[Source]:
        """The files that a task reads itself."""
        kinds, owner = self.graph.files_of(self.graph.declared[task.asset]), self.scope(task.partition).owner
        return [source for kind in kinds for source in sources_in(kind.named_in(self.study, owner))]

    def version_of(self, files: type[Files[Any]], owner: str | None) -> str:
        return digest(files.made_from(self.scope(owner)))

    def provenance(self, task: Task, loaded: Mapping[str, str] = {}) -> dict[str, Any]:
        """What the task would be built from now, or was, given the versions of the upstream that it `loaded`."""
        if task not in self._made_from:
            declared, scope = self.graph.declared[task.asset], self.scope(task.partition)
            parts = (item for kind in declared.resources.values() for item in kind.made_from(scope).items())
            self._made_from[task] = {"its code": declared.code_version} | dict(parts)
        records = {str(up): self.records.get(up) for up in self.graph.upstream[task]}
        upstream = {name: loaded.get(name, record.version if record else "") for name, record in records.items()}
        made_from = self._made_from[task]
        return {"fingerprint": digest([str(task), made_from, upstream]), "made_from": made_from, "upstream": upstream}

    def _reason(self, task: Task, record: Record, stale: Mapping[Task, str]) -> str | None:
        try:
            now = self.provenance(task)
        except InputError as error:
            return str(error).rstrip(".")
        if not self.records.is_intact(record):
            return "its files are missing or damaged"
        if record.fingerprint != now["fingerprint"]:
            changes = _changes(record.made_from | record.upstream, now["made_from"] | now["upstream"])
            return (record.made_from and ", and ".join(changes)) or "another release built it"
        return next((f"{up} is out of date" for up in self.graph.upstream[task] if up in stale), None)

    def why_stale(self, tasks: Iterable[Task]) -> dict[Task, str]:
        """Of tasks in the graph's order, each that is missing, damaged or out of date, with the reason."""
        stale: dict[Task, str] = {}
        for task in tasks:
            record = self.records.get(task)
            if reason := self._reason(task, record, stale) if record else "it has not been built":
                stale[task] = reason
        return stale

    def out_of_date(self, with_report: bool = True) -> dict[Task, str]:
        """The stored results that are stale."""
        stale = self.why_stale(task for task in self.graph.tasks if with_report or task != REPORT)
        return {task: reason for task, reason in stale.items() if self.records.get(task)}

    def study_version(self, task: Task, stale: Mapping[Task, str]) -> str:
        record = self.records.get(task)
        return record.fingerprint if record and task not in stale else "out of date"

    def compute(self, task: Task, load: Callable[[Task], Any]) -> Any:
        """Calls an asset's function outside any run, and stores nothing."""
        declared, scope = self.graph.declared[task.asset], self.scope(task.partition)
        arguments: dict[str, Any] = {name: kind.of(scope) for name, kind in declared.resources.items()}
        for name, wanted in declared.inputs.items():
            parts = {up.partition: load(up) for up in self.graph.upstream[task] if up.asset == name}
            arguments[name] = gather(wanted, parts) if parts else None
        value = declared.function(**arguments)
        return declared.table.conform(value, task.values) if declared.table else value

    @property
    def settings(self) -> dict[str, Any]:
        """The study as a report may show it: a broker's address can hold a password."""
        shown = as_data(self.study, lambda source: source.label)
        return {name: value for name, value in shown.items() if name != "execution"}

    @cached_property
    def results(self) -> Results:
        """Every whole result, with those that are out of date marked as such. It downloads nothing."""
        stored = ((str(task), self.records.get(task)) for task in self.graph.tasks if task != REPORT)
        records = {task: record for task, record in stored if record and self.records.is_intact(record)}
        stale = Planner(self.project, "none").out_of_date(with_report=False)
        return Results(
            settings=self.settings,
            tables=catalog.read_tables(self.folder, records),
            checks={task: record.check for task, record in records.items() if record.check},
            headlines={task: record.headline for task, record in records.items()},
            exports=[name for record in records.values() for name in record.files if name.startswith("exports/")],
            left_out=self.graph.left_out,
            versions={task: record.files for task, record in records.items()},
            out_of_date={str(task): reason for task, reason in stale.items()},
        )
