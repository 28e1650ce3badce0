"""Builds one task: gathers what its function asks for, calls it, and validates and serialises the result."""

import io
from collections.abc import Callable
from typing import Any

import polars as pl
from pydantic import BaseModel

from enhancer_assets.assets.graph import REPORT, Graph, Task, reach
from enhancer_assets.assets.steps import From, Key, Upstream, parameters
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report.page import Results
from enhancer_assets.stats import generator
from enhancer_assets.storage import catalog, code_versions
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.folder import Built, Record, ResultsFolder, checksums_of
from enhancer_assets.storage.inputs import Inputs
from enhancer_assets.study import Source


def as_data(value: Any, of_source: Callable[[Source], Any]) -> Any:
    """A part of the study as plain data."""
    if isinstance(value, Source):
        return of_source(value)
    if isinstance(value, BaseModel | dict):
        return {name: as_data(item, of_source) for name, item in dict(value).items()}
    return [as_data(item, of_source) for item in value] if isinstance(value, tuple | list) else value


def conform(table: pl.DataFrame, task: Task) -> pl.DataFrame:
    """The partition's keys, then the schema's columns, validated. A nullable column that is absent is null."""
    schema = task.step.schema
    assert schema is not None
    columns = schema.columns()
    absent = (
        pl.lit(None).alias(name) for name, column in columns.items() if column.nullable and name not in table.columns
    )
    keys = {name: pl.lit(value) for name, value in task.partition.items()}
    valid = schema.validate(table.with_columns(absent, **keys), cast=True) if table.height else schema.create_empty()
    more = table.drop(*columns, *task.step.by, strict=False).get_columns() if task.step.more_columns else []
    whole = valid.hstack(more).with_columns(**keys)
    return whole.select(*task.step.by, pl.exclude(task.step.by)).rechunk()


class Builder:
    def __init__(self, graph: Graph, folder: ResultsFolder, inputs: Inputs | None = None) -> None:
        self.graph, self.folder = graph, folder
        self.inputs = inputs or Inputs(graph.study, folder)

    def _upstream_versions(self, task: Task) -> dict[str, str]:
        if task.step.name == REPORT:
            return {name: record.version for name, record in self._current_records().items()}
        records = {str(up): self.folder.record(str(up)) for up in self.graph.upstream(task)}
        return {name: record.version if record else "" for name, record in records.items()}

    def _current_records(self) -> dict[str, Record]:
        records, behind = self.folder.current()
        current = records.keys() - behind - {REPORT}
        return {name: records[name] for name in map(str, self.graph.tasks) if name in current}

    def fingerprint(self, task: Task, upstream: dict[str, str] | None = None) -> str:
        """Changes exactly when the task's code, settings, input files or upstream results do."""
        study, step = self.graph.study, task.step
        functions, given = list(step.functions), []
        for name, origin in reach(step.functions):
            if isinstance(origin, From):
                functions.append(origin.function)
            elif isinstance(origin, Key):
                given.append(as_data(self.graph.value(origin, task), self.inputs.version))
            elif name in ("rng", "fitting"):
                given.append(study.seed)
            elif name == "genome":
                given.append(self.inputs.genome_version)
            elif name == "readings":
                given.append([[source.label, self.inputs.version(source)] for source in study.sources])
            elif name == "results":
                given.append(
                    [self.settings(), {name: list(record.files) for name, record in self._current_records().items()}]
                )
        columns = step.schema and {name: str(column.dtype) for name, column in step.schema.columns().items()}
        code = [code_versions.of_function(function) for function in functions]
        return digest([str(task), code, columns, given, upstream or self._upstream_versions(task)])

    def settings(self) -> dict[str, Any]:
        """The study as a report may show it: a broker's address can hold a password."""
        return {
            name: value
            for name, value in as_data(self.graph.study, lambda source: source.label).items()
            if name != "execution"
        }

    def build(self, task: Task) -> tuple[Built, pl.DataFrame | None]:
        step, upstream = task.step, self._upstream_versions(task)
        fingerprint = self.fingerprint(task, upstream)
        call = Call(self, task, lambda up: self.folder.load(str(up), upstream[str(up)]), fingerprint)
        value, table = call.result(), None
        notes: dict[str, Any] = {}
        if isinstance(value, pl.DataFrame):
            table = call.supplied["table"] = value
            table.write_parquet(buffer := io.BytesIO(), row_group_size=250_000)
            files = {f"tables/{task}.parquet": buffer.getvalue()} | (call(step.exports) if step.exports else {})
            headline = step.headline(table) if step.headline else {}
            passed, said = call(step.check) if step.check else (None, "")
            notes = {"rows": table.height, "headline": headline, "check": (bool(passed), said) if step.check else None}
        else:
            files = {f"models/{task}{value.suffix}": value.to_bytes()} if isinstance(value, ModelFile) else value
        return Built(str(task), Record(fingerprint, checksums_of(files), upstream, **notes), files), table

    def results(self) -> Results:
        records = self._current_records()
        return Results(
            settings=self.settings(),
            tables=catalog.read_tables(self.folder, records),
            checks={name: record.check for name, record in records.items() if record.check},
            headlines={name: record.headline for name, record in records.items() if record.headline},
            exports=[name for record in records.values() for name in record.files if name.startswith("exports/")],
            left_out=self.graph.left_out,
        )


class Call:
    """Calls a task's functions, gathering each of their arguments once."""

    def __init__(self, builder: Builder, task: Task, load: Callable[[Task], Any], fingerprint: str = "") -> None:
        self._builder, self._task, self._load, self._fingerprint = builder, task, load, fingerprint
        self.supplied: dict[str, Any] = dict(task.partition)
        self._gathered: dict[Task, Any] = {}

    def __call__(self, function: Callable[..., Any]) -> Any:
        return function(**{name: self._argument(name, origin) for name, origin in parameters(function).items()})

    def result(self) -> Any:
        value = pl.DataFrame() if self._builder.graph.lacks(self._task) else self(self._task.step.function)
        return conform(value, self._task) if self._task.step.schema else value

    def _argument(self, name: str, origin: Key | From | Upstream | None) -> Any:
        if isinstance(origin, From):
            return self(origin.function)
        if isinstance(origin, Key):
            return self._loaded(self._builder.graph.value(origin, self._task), origin)
        if isinstance(origin, Upstream):
            return self._upstream(name, origin)
        return self.supplied[name] if name in self.supplied else self._supply(name)

    def _loaded(self, value: Any, key: Key) -> Any:
        inputs = self._builder.inputs
        if key.path == "genome.fasta":
            return inputs.fasta if value else None
        if isinstance(value, dict):
            return {name: self._loaded(item, key) for name, item in value.items()}
        if isinstance(value, tuple):
            return [inputs.load(item) if isinstance(item, Source) else item for item in value]
        return value

    def _upstream(self, name: str, origin: Upstream) -> Any:
        """One table, with the rows of all the partitions read; or a model, or models by cell line."""
        providers = self._builder.graph.providers(name, origin, self._task)
        self._gathered |= {up: self._load(up) for up in providers if up not in self._gathered}
        if not providers:
            return None
        if providers[0].step.schema:
            return pl.concat(self._gathered[up] for up in providers)
        if providers[0].step.by == self._task.step.by:
            return self._gathered[providers[0]]
        return {up.values[0]: self._gathered[up] for up in providers}

    def _supply(self, name: str) -> Any:
        builder, task = self._builder, self._task
        study, inputs = builder.graph.study, builder.inputs
        match name:
            case "genome":
                return inputs.genome
            case "rng":
                # Not by the name of the cell line or tissue, so that renaming one changes nothing.
                return generator(study.seed, task.step.name, task.partition.get("scheme", ""))
            case "fitting":
                return Fitting(" ".join(task.values), study.seed, builder.folder.checkpoints / self._fingerprint)
            case "readings":
                return [inputs.reading(file) for source in study.sources for file in (source, *inputs.listed(source))]
            case "previous":
                record = builder.folder.record(str(task))
                return builder.folder.load(str(task)) if record and builder.folder.is_intact(record) else None
        return builder.results()
