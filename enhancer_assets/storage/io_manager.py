"""Takes frames and models from assets to the results folder, and back."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Protocol, get_origin
from urllib.parse import quote

import dagster as dg
import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import figures, headlines
from enhancer_assets.storage import catalog
from enhancer_assets.storage.records import Record, Records, Task, checksums_of
from enhancer_assets.storage.tables import TableKind

PART_OF_BUILD = "enhancer_assets/part_of_build"  # the tag of a run that `run` or a job started
_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 5, 80


class Ledger(Protocol):
    """What the IO manager must be told about the study's own assets."""

    @property
    def kinds(self) -> Mapping[str, TableKind | None]: ...

    def provenance(self, task: Task, loaded: dict[str, str]) -> dict[str, Any]:
        """A record's `fingerprint`, `made_from` and `upstream`."""

    def announce(self, context: dg.OutputContext, task: Task, record: Record) -> None:
        """Gives Dagster the versions of what the task was built from."""


def gather(wanted: Any, values: Mapping[str | None, Any]) -> Any:
    """An input from its partitions: one table with all their rows, one model, or a dict by partition."""
    if get_origin(wanted) is dict:
        return dict(values)
    parts = list(values.values())
    return parts[0] if len(parts) == 1 else pl.concat(parts, how="diagonal")


def _parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO(), row_group_size=250_000)
    return buffer.getvalue()


def _preview(table: pl.DataFrame) -> dg.TableMetadataValue:
    def shown(value: Any) -> Any:
        return value if isinstance(value, int | float | None) else str(value)[:_PREVIEW_CHARACTERS]

    rows = ({name: shown(value) for name, value in row.items()} for row in table.head(_PREVIEW_ROWS).to_dicts())
    schema = dg.TableSchema([dg.TableColumn(name, str(dtype)) for name, dtype in table.schema.items()])
    return dg.MetadataValue.table(list(map(dg.TableRecord, rows)), schema)


def record_metadata(record: Record, records: Records) -> dict[str, Any]:
    found = record.headline | {"dagster/row_count": record.rows, "fingerprint": record.fingerprint or None}
    path = dg.MetadataValue.path(records.folder.root / next(iter(record.files)))
    return {name: value for name, value in found.items() if value is not None} | {"path": path}


class ResultsIOManager(dg.IOManager):
    """Each file is written under a temporary name and renamed, so a crash or a reader never meets half of one.

    A frame from an asset that a user has added becomes a table like any other.
    """

    def __init__(self, records: Records, ledger: Ledger, simulated: bool) -> None:
        self._records, self._ledger, self._simulated = records, ledger, simulated
        self._loaded: dict[str, dict[str, str]] = defaultdict(dict)  # versions, by op and task

    def _task(self, key: dg.AssetKey, partition: str | None) -> Task:
        name = "__".join(key.path)
        if partition is None or name in self._ledger.kinds:
            return Task(name, partition)
        return Task(name, quote(partition, safe=" +").replace(".", "%2E"))  # a user's key may be any text

    def load_input(self, context: dg.InputContext) -> Any:
        keys = sorted(context.asset_partition_keys) if context.has_asset_partitions else [None]
        values = {}
        for key in keys:
            task = self._task(context.asset_key, key)
            values[key], version = self._records.load_with_version(task)
            if context.has_input_name:
                self._loaded[context.op_def.name][str(task)] = version
        return gather(context.dagster_type.typing_type, values)

    def handle_output(self, context: dg.OutputContext, value: Any) -> None:
        if value is None:
            return
        task = self._task(context.asset_key, context.asset_partition_key if context.has_asset_partitions else None)
        is_ours, loaded = task.asset in self._ledger.kinds, self._loaded.pop(context.op_def.name, {})
        notes: dict[str, Any] = {"fingerprint": "", "upstream": loaded}
        notes |= self._ledger.provenance(task, loaded) if is_ours else {}
        if kind := self._ledger.kinds.get(task.asset):
            value = kind.conform(value, task.values)
            passed, said = kind.check(value) if kind.check else (None, "")
            notes["check"] = (bool(passed), said) if kind.check else None
        metadata: dict[str, Any] = {}
        if isinstance(value, pl.DataFrame):
            files = {f"tables/{task}.parquet": _parquet(value)}
            notes["rows"], metadata["preview"] = value.height, _preview(value)
        elif isinstance(value, ModelFile):
            files = {f"models/{task}{value.suffix}": value.to_bytes()}
        elif is_ours:
            files = value
        else:
            raise dg.Failure(
                f"{task.asset} returned a {type(value).__name__}. Return a Polars DataFrame, or give the asset "
                "an io_manager_key of its own."
            )
        if is_ours and files is not value:
            notes["headline"] = headlines.headline(task.asset, value)
            if figure := figures.draw(task.asset, value, self._simulated):
                picture = base64.b64encode(figures.render(figure, "png")).decode()
                metadata["figure"] = dg.MetadataValue.md(f"![{task.asset}](data:image/png;base64,{picture})")
        record = Record(files=checksums_of(files), **notes)
        self._records.store(task, record, files)
        context.add_output_metadata(record_metadata(record, self._records) | metadata)
        context.step_context.set_data_version(context.asset_key, dg.DataVersion(record.version))
        if is_ours:
            self._ledger.announce(context, task, record)
        if PART_OF_BUILD not in context.step_context.run_tags or context.step_context.dagster_run.parent_run_id:
            catalog.publish(self._records.folder)  # a build does so once, at its end
