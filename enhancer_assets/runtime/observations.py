"""Keeps Dagster's event log in step with the planner, so that the UI calls stale just what is."""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as tags

from enhancer_assets.assets.resources import Files
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.sources import STUDY, key_of, paths_of
from enhancer_assets.storage.io_manager import record_metadata
from enhancer_assets.storage.records import Record, Task
from enhancer_assets.storage.tables import TableKind

_LOCK = "observations"


def _latest(instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None = None) -> dg.EventLogRecord | None:
    return instance.get_latest_data_version_record(key, key == STUDY or key.path[0] == "files", partition)


def _version(event: dg.EventLogRecord | None) -> str | None:
    return (event.event_log_entry.tags or {}).get(tags.DATA_VERSION_TAG) if event else None


def _observe(instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None, version: str, **said: Any) -> None:
    if _version(_latest(instance, key, partition)) != version:
        versioned = {tags.DATA_VERSION_TAG: version, tags.DATA_VERSION_IS_USER_PROVIDED_TAG: "true"}
        instance.report_runless_asset_event(dg.AssetObservation(key, None, said, partition, versioned))


def _observe_files(
    instance: dg.DagsterInstance, planner: Planner, files: Iterable[tuple[type[Files[Any]], str | None]]
) -> None:
    for kind, owner in files:
        with suppress(InputError):  # what reads a faulty file is marked as stale, with the fault
            version, path = planner.version_of(kind, owner), paths_of(kind, planner.study, owner)
            _observe(instance, key_of(kind), owner, version, path=path)


class StudyLedger:
    """Tells the IO manager of the study's assets, and Dagster of what each was built from."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self.provenance = planner, planner.provenance
        self.kinds: Mapping[str, TableKind | None] = {name: own.table for name, own in planner.graph.declared.items()}

    def announce(self, context: dg.OutputContext, task: Task, record: Record) -> None:
        graph, step = self._planner.graph, context.step_context
        kinds = graph.files_of(graph.declared[task.asset])
        own = [(kind, owner) for kind in kinds for owner in graph.files[kind] if owner in (None, *task.values[:1])]
        with self._planner.folder.lock(_LOCK):
            _observe_files(step.instance, self._planner, own)
            _observe(step.instance, STUDY, str(task), record.fingerprint)
            for key in (STUDY, *map(key_of, kinds)):  # Dagster last looked at them before the step began
                step.wipe_input_asset_version_info(key)
                step.maybe_fetch_and_get_input_asset_version_info(key)


def _report_materialization(instance: dg.DagsterInstance, planner: Planner, task: Task, record: Record) -> None:
    """For a result that this run history has not seen built, as under a plain `dagster dev`."""
    _observe(instance, STUDY, str(task), record.fingerprint)
    key = dg.AssetKey(task.asset)
    versions = {
        tags.DATA_VERSION_TAG: record.version,
        tags.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
        tags.CODE_VERSION_TAG: record.made_from.get("its code", "unknown"),
    }
    for parent in planner.graph.dagster.get(key).parent_keys:
        event = _latest(instance, parent)
        versions[tags.get_input_data_version_tag(parent)] = _version(event) or tags.DEFAULT_DATA_VERSION.value
        versions[tags.get_input_event_pointer_tag(parent)] = str(event.storage_id if event else tags.NULL_EVENT_POINTER)
    metadata = record_metadata(record, planner.records)
    instance.report_runless_asset_event(dg.AssetMaterialization(key, None, metadata, task.partition, versions))


def _is_known(event: dg.EventLogRecord | None, record: Record, parents: Set[dg.AssetKey] | None) -> bool:
    built = event and event.asset_materialization
    if not built or built.metadata.get("fingerprint") != dg.MetadataValue.text(record.fingerprint):
        return False
    provenance = tags.DataProvenance.from_tags(built.tags or {})
    return parents is None or bool(provenance and provenance.input_data_versions.keys() == parents)


def synchronise(instance: dg.DagsterInstance, planner: Planner) -> None:
    with planner.folder.lock(_LOCK):
        graph, stale = planner.graph, planner.why_stale(planner.graph.tasks)
        _observe_files(instance, planner, ((kind, owner) for kind, owners in graph.files.items() for owner in owners))
        for task in graph.tasks:
            key, record = dg.AssetKey(task.asset), planner.records.get(task)
            event = _latest(instance, key, task.partition)
            if record and not _is_known(event, record, None if task in stale else graph.dagster.get(key).parent_keys):
                _report_materialization(instance, planner, task, record)
            if record or event:
                reason = {"reason": stale[task]} if task in stale else {}
                _observe(instance, STUDY, str(task), planner.study_version(task, stale), **reason)
