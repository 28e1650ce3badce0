"""One study's asset graph: the declared assets that it has the files for, with its cell lines and tissues."""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import product
from typing import Any

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph import AssetGraph

from enhancer_assets.assets.declaration import Declaration
from enhancer_assets.assets.files import GenomeFiles
from enhancer_assets.assets.groups import GROUPS
from enhancer_assets.assets.resources import Files
from enhancer_assets.errors import InputError
from enhancer_assets.runtime import sources
from enhancer_assets.storage.records import Task
from enhancer_assets.study import Study, sources_in

REPORT, COMPARISON, SCAN = Task("report"), "model_comparison", "genome_scan"
_GROUP_OF = {declared: group for group, members in GROUPS.items() for declared in members}
_Partitions = dict[str | None, dict[str, str]]  # by key, the value of each dimension


def _upstream_names(declared: Declaration) -> list[str]:
    return [*declared.inputs, *(asset.key.path[0] for asset in declared.after)]


def _definition(partitions: Iterable[str | None]) -> dg.StaticPartitionsDefinition | None:
    keys = [key for key in partitions if key]
    return dg.StaticPartitionsDefinition(keys) if keys else None


class StudyGraph:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.dimensions = {
            "cell_line": sorted(study.cell_lines),
            "scheme": study.schemes,
            "tissue": sorted(study.tissues),
        }
        self.declared: dict[str, Declaration] = {}  # each after its upstream
        self.left_out: dict[str, str] = {}  # with the study key that would add each
        by_name = {declared.name: declared for declared in _GROUP_OF}
        order = {name: _upstream_names(declared) for name, declared in by_name.items()}
        order[REPORT.asset] = [name for name in by_name if name != REPORT.asset]
        for name in TopologicalSorter(order).static_order():
            if lacking := next(self._lacking(by_name[name]), None):
                self.left_out[name] = lacking
            else:
                self.declared[name] = by_name[name]
        self.tasks = [Task(name, key) for name, asset in self.declared.items() for key in self.partitions(asset.by)]

    def partitions(self, by: tuple[str, ...]) -> _Partitions:
        combinations = product(*(self.dimensions[name] for name in by))
        return {"|".join(values) or None: dict(zip(by, values, strict=True)) for values in combinations}

    def partitions_def(self, by: tuple[str, ...]) -> dg.StaticPartitionsDefinition | None:
        return _definition(self.partitions(by))

    def owners_of(self, files: type[Files[Any]]) -> _Partitions:
        """The cell lines or tissues that have such files; for a key of the whole study, one partition or none."""
        by = tuple(re.findall(r"^(\w+)s\.<name>", files.key))
        return {
            key: own
            for key, own in self.partitions(by).items()
            if any(sources_in(files.named_in(self.study, key or "")))
        }

    def _lacking(self, declared: Declaration) -> Iterator[str]:
        yield from (f"{dimension}s.<name>" for dimension in declared.by if not self.dimensions[dimension])
        for name in _upstream_names(declared):
            if name in self.left_out and not declared.can_do_without(name):
                yield self.left_out[name]
        yield from (files.key for files in declared.needs if not self.owners_of(files))

    def lacks(self, task: Task) -> str | None:
        """A needed key that only other cell lines or tissues have. The task's table is then empty."""
        needs = self.declared[task.asset].needs
        return next((files.key for files in needs if not self.owners_of(files).keys() & {None, task.partition}), None)

    def files_of(self, declared: Declaration) -> list[type[Files[Any]]]:
        kinds = [kind for kind in declared.resources.values() if issubclass(kind, Files) and self.owners_of(kind)]
        return list(dict.fromkeys([*kinds, GenomeFiles])) if kinds else []

    def _mapping(self, upstream: _Partitions, downstream: _Partitions) -> dg.PartitionMapping | None:
        """Partitions meet where they agree. Outside the comparison, the scheme is the one used for training."""
        if None in upstream or None in downstream:
            return None
        fixed = {"scheme": self.study.contacts.scheme}
        readers = {
            str(up): [str(down) for down, own in downstream.items() if (theirs | fixed | own).items() >= theirs.items()]
            for up, theirs in upstream.items()
        }
        return dg.StaticPartitionMapping({up: down for up, down in readers.items() if down})

    def _lay_out(self, declared: Declaration) -> dg.AssetsDefinition:
        name, own = declared.name, self.partitions(declared.by)
        names = [up for up in _upstream_names(declared) if up in self.declared.keys() - declared.ignores(self.study)]
        if name == REPORT.asset:  # the ends of the graph: everything else is upstream of them
            usual = {other: asset for other, asset in self.declared.items() if other != name and not asset.on_request}
            names = sorted(usual.keys() - {up for asset in usual.values() for up in _upstream_names(asset)})
        mappings = {up: self._mapping(self.partitions(self.declared[up].by), own) for up in names}
        deps = [dg.AssetDep(up, partition_mapping=mappings[up]) for up in names if up not in declared.inputs]
        deps += [
            dg.AssetDep(sources.key_of(files), partition_mapping=self._mapping(self.owners_of(files), own))
            for files in self.files_of(declared)
        ]
        return declared.as_asset(
            absent=[up for up in declared.inputs if up not in names],
            ins={up: dg.AssetIn(partition_mapping=mappings[up]) for up in names if up in declared.inputs},
            deps=[*deps, sources.study_dependency([Task(name, key) for key in own])],
            partitions_def=_definition(own),
            group_name=_GROUP_OF[declared],
            code_version=declared.code_version,
        )

    @cached_property
    def assets(self) -> list[dg.AssetsDefinition]:
        return [self._lay_out(declared) for declared in self.declared.values()]

    @cached_property
    def files(self) -> dict[type[Files[Any]], list[str | None]]:
        """Each kind of file that an asset reads, and whose there are."""
        return {kind: list(self.owners_of(kind)) for asset in self.declared.values() for kind in self.files_of(asset)}

    @cached_property
    def source_assets(self) -> list[dg.SourceAsset]:
        files = (sources.file_asset(kind, self.study, _definition(owners)) for kind, owners in self.files.items())
        return [sources.study_asset(self.tasks), *files]

    @cached_property
    def dagster(self) -> AssetGraph:
        with warnings.catch_warnings(action="ignore"):  # Dagster's own notices would pass for those of `open_results`
            return AssetGraph.from_assets([*self.source_assets, *self.assets])

    @cached_property
    def upstream(self) -> dict[Task, list[Task]]:
        """The results that each task is built from, as Dagster's graph has them. The report waits for none."""

        def parents(task: Task) -> Iterator[Task]:
            key = dg.AssetKey(task.asset)
            for parent in sorted(self.dagster.get(key).parent_keys):
                if not (node := self.dagster.get(parent)).is_materializable:
                    continue
                if node.is_partitioned:
                    found = self.dagster.get_parent_partition_keys_for_child(task.partition, parent, key)
                    yield from (Task(parent.path[0], up) for up in sorted(found.partitions_subset.get_partition_keys()))
                else:
                    yield Task(parent.path[0])

        return {task: [] if task == REPORT else list(parents(task)) for task in self.tasks}

    def select(self, names: Iterable[str] = (), comparison: bool = False, **partition: str) -> list[Task]:
        """The named assets, or else all but those on request, with their upstream and their exports, in order."""
        names = list(names) or [name for name, declared in self.declared.items() if not declared.on_request]
        for name in (names := names + [COMPARISON] * (comparison and COMPARISON in self.declared)):
            if name in self.left_out:
                raise InputError(f"{name} is left out of this study. Add {self.left_out[name]}.")
            if name not in self.declared:
                raise InputError(f"There is no asset {name!r}. This study has: {', '.join(sorted(self.declared))}.")
        for dimension, value in partition.items():
            if value not in self.dimensions[dimension]:
                known = ", ".join(self.dimensions[dimension]) or "none"
                raise InputError(f"The study has no {dimension.replace('_', ' ')} {value!r}. It has: {known}.")
        followers = {asset.follows.key.path[0]: name for name, asset in self.declared.items() if asset.follows}
        waiting = [
            Task(name, key)
            for name in names
            for key, own in self.partitions(self.declared[name].by).items()
            if partition.items() <= own.items()
        ]
        chosen = set()
        while waiting:
            if (task := waiting.pop()) not in chosen:
                chosen.add(task)
                waiting += self.upstream[task]
                waiting += [Task(followers[task.asset], task.partition)] if task.asset in followers else []
        return [task for task in self.tasks if task in chosen]
