"""The graph as Dagster assets: one for each step, and a source asset for each input file."""

import base64
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from enhancer_assets.assets.builder import Builder
from enhancer_assets.assets.graph import REPORT, Graph, Task, reach
from enhancer_assets.assets.steps import Step
from enhancer_assets.errors import InputError
from enhancer_assets.report import figures
from enhancer_assets.storage import code_versions
from enhancer_assets.storage.folder import Record, ResultsFolder
from enhancer_assets.storage.inputs import Inputs
from enhancer_assets.study import Source, Study, sources_in

# Dagster's version is pinned, so its notices about young features give users nothing to act on.
warnings.filterwarnings("ignore", category=dg.BetaWarning)
warnings.filterwarnings("ignore", category=dg.PreviewWarning)

_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 5, 80
_PARTITION_COLUMNS = {"cell_line": "Cell line", "scheme": "How the negatives were drawn", "tissue": "Tissue"}


def column_docs(step: Step) -> list[tuple[str, str, str]]:
    """Each column's name, type and description."""
    columns = step.schema.columns() if step.schema else {}
    keys = [(name, "String", _PARTITION_COLUMNS[name]) for name in step.by]
    own = [
        (name, str(column.dtype), column.description or "") for name, column in columns.items() if name not in step.by
    ]
    return keys + own + [("…", "Float32", step.more_columns)] * bool(step.more_columns)


def partitions(graph: Graph, by: tuple[str, ...]) -> dg.PartitionsDefinition | None:
    static = {name: dg.StaticPartitionsDefinition(list(graph.dimensions[name])) for name in by}
    return dg.MultiPartitionsDefinition(static) if len(by) > 1 else next(iter(static.values()), None)


def partition_key(task: Task) -> str | None:
    return dg.MultiPartitionKey(task.partition) if len(task.values) > 1 else next(iter(task.values), None)


def source_keys(study: Study) -> dict[Source, dg.AssetKey]:
    """One key a file, from its name; files of one name are numbered."""
    seen: Counter[str] = Counter()
    by_place: dict[tuple[str, str | None], dg.AssetKey] = {}
    for source in study.sources:
        if (source.location, source.sheet) not in by_place:
            name = re.sub(r"[^A-Za-z0-9]+", "_", source.label.rsplit("/", 1)[-1]).strip("_") or "file"
            seen[name] += 1
            by_place[source.location, source.sheet] = dg.AssetKey(
                ["files", name if seen[name] == 1 else f"{name}__{seen[name]}"]
            )
    return {source: by_place[source.location, source.sheet] for source in study.sources}


def _file_group(source: Source, study: Study) -> str:
    parts = {"genome": study.genome, "contacts": (study.contacts, study.cell_lines), "tissues": study.tissues}
    return "files_" + next((name for name, part in parts.items() if source in sources_in(part)), "variants")


def _source_asset(source: Source, key: dg.AssetKey, study: Study, folder: ResultsFolder) -> dg.SourceAsset:
    @dg.observable_source_asset(
        key=key,
        group_name=_file_group(source, study),
        description=f"An input file ({source.kind.replace('_', ' ')}).",
        metadata={"path": source.label},
    )
    def observe() -> dg.DataVersion:
        return dg.DataVersion(Inputs(study, folder).checksum(source))

    return observe


def _dependencies(step: Step, graph: Graph, keys: dict[Source, dg.AssetKey]) -> Iterator[dg.AssetDep]:
    tasks, names = graph.tasks_of(step), {name for name, _ in reach(step.functions)}
    upstream = {up.step.name: up.step for task in tasks for up in graph.upstream(task)}
    if step.name == REPORT:
        # The ends of the graph: everything else is upstream of them.
        read = {up.step.name for task in graph.tasks for up in graph.upstream(task)}
        upstream = {
            name: other
            for name, other in graph.steps.items()
            if name not in read and other is not step and not other.on_request
        }
    for name, other in upstream.items():
        mapping: dg.PartitionMapping | None = None
        if other.by and step.by and not set(other.by) & set(step.by):
            mapping = dg.AllPartitionMapping()
        yield dg.AssetDep(name, partition_mapping=mapping)
    sources = [source for task in tasks for source in graph.sources(task)]
    if sources or "genome" in names:
        genome = graph.study.genome
        sources += [*(genome.chrom_sizes or genome.fasta)]
        if any(source.assembly for source in sources):
            sources += [files[0] for files in genome.chains.values()]
    yield from map(dg.AssetDep, dict.fromkeys(keys[source] for source in sources))


def _metadata(
    step: Step, record: Record, table: pl.DataFrame | None, folder: ResultsFolder, simulated: bool
) -> dict[str, Any]:
    metadata: dict[str, Any] = {name: value for name, value in record.headline.items() if value is not None}
    metadata["path"] = dg.MetadataValue.path(folder.root / next(iter(record.files)))
    if table is not None:
        shown = (
            {
                name: value if isinstance(value, int | float | None) else str(value)[:_PREVIEW_CHARACTERS]
                for name, value in row.items()
            }
            for row in table.head(_PREVIEW_ROWS).to_dicts()
        )
        schema = dg.TableSchema([dg.TableColumn(name, str(dtype)) for name, dtype in table.schema.items()])
        metadata |= {
            "dagster/row_count": table.height,
            "preview": dg.MetadataValue.table([dg.TableRecord(row) for row in shown], schema),
        }
        if figure := figures.draw(step.name, table, simulated):
            picture = base64.b64encode(figures.render(figure, "png")).decode()
            metadata["figure"] = dg.MetadataValue.md(f"![{step.name}](data:image/png;base64,{picture})")
    return metadata


def _asset(step: Step, graph: Graph, folder: ResultsFolder, keys: dict[Source, dg.AssetKey]) -> dg.AssetsDefinition:
    partitions_def, metadata = partitions(graph, step.by), {}
    if step.schema:
        metadata["dagster/column_schema"] = dg.TableSchema([dg.TableColumn(*column) for column in column_docs(step)])
    checks = (
        [dg.AssetCheckSpec(step.check.__name__, asset=step.name, partitions_def=partitions_def)] if step.check else []
    )

    @dg.asset(
        name=step.name,
        description=step.description + " Built on request." * step.on_request,
        group_name=step.group,
        partitions_def=partitions_def,
        deps=list(_dependencies(step, graph, keys)),
        check_specs=checks,
        metadata=metadata,
        code_version=code_versions.of_function(step.function)[:12],
        kinds={"parquet"} if step.schema else {"python"},
    )
    def compute(context: dg.AssetExecutionContext) -> Iterator[dg.Output | dg.AssetCheckResult]:
        task = Task(step, tuple(context.partition_key.split("|")) if step.by else ())
        # A new folder object: what it knows of checksums must not outlive the step.
        builder = Builder(graph, ResultsFolder(folder.root))
        try:
            builder.folder.require_study(graph.study.name)
            with builder.folder.working_on(str(task)):
                built, table = builder.build(task)
        except InputError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        record = built.record
        yield dg.Output(
            built,
            data_version=dg.DataVersion(record.version),
            metadata=_metadata(step, record, table, folder, graph.study.simulated),
        )
        if record.check:
            passed, said = record.check
            yield dg.AssetCheckResult(
                passed=passed, severity=dg.AssetCheckSeverity.WARN, metadata={"finding": said, **record.headline}
            )

    return compute


def build_assets(graph: Graph, folder: ResultsFolder) -> list[dg.AssetsDefinition | dg.SourceAsset]:
    keys = source_keys(graph.study)
    one_each = {key: source for source, key in keys.items()}
    sources = [_source_asset(source, key, graph.study, folder) for key, source in one_each.items()]
    return [*sources, *(_asset(step, graph, folder, keys) for step in graph.steps.values())]
