"""The decorators that declare an asset.

Each gives an ordinary Dagster asset. Its parameters are upstream assets, by name, and typed resources. Only a study
can say what its partitions are, so `runtime/graph.py` lays the same function out again for each study.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import signature
from typing import Any, TypedDict, Unpack, get_args

import dagster as dg
import dataframely as dy
import polars as pl

from enhancer_assets.assets.resources import Files, StudyResource
from enhancer_assets.storage import code_versions
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.tables import Check, TableKind
from enhancer_assets.study import Study

# Each is named for the columns that hold its keys.
cell_lines = dg.DynamicPartitionsDefinition(name="cell_line")
cell_lines_and_schemes = dg.DynamicPartitionsDefinition(name="cell_line-scheme")
tissues = dg.DynamicPartitionsDefinition(name="tissue")
Decorator = Callable[[Callable[..., Any]], dg.AssetsDefinition]


class _Options(TypedDict, total=False):
    needs: Sequence[type[Files[Any]]]
    after: Sequence[dg.AssetsDefinition]
    follows: dg.AssetsDefinition
    ignores: Callable[[Study], set[str]]
    screen: Callable[[pl.DataFrame], str]
    on_request: bool
    slow: bool


@dataclass(frozen=True, eq=False)
class Declaration:
    function: Callable[..., Any]
    by: tuple[str, ...]
    table: TableKind | None
    needs: Sequence[type[Files[Any]]] = ()  # without these files, the study leaves the asset out
    after: Sequence[dg.AssetsDefinition] = ()  # upstream assets that it does not read
    follows: dg.AssetsDefinition | None = None  # it is built whenever that asset is asked for
    ignores: Callable[[Study], set[str]] = lambda study: set()  # optional upstream that a study has no use for
    screen: Callable[[pl.DataFrame], str] | None = None  # tried before anything is built; this describes it
    on_request: bool = False
    slow: bool = False  # started first, and alone in its run

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def resources(self) -> dict[str, type[StudyResource]]:
        types = {name: parameter.annotation for name, parameter in signature(self.function).parameters.items()}
        return {
            name: kind for name, kind in types.items() if isinstance(kind, type) and issubclass(kind, StudyResource)
        }

    @cached_property
    def inputs(self) -> dict[str, Any]:
        parameters = signature(self.function).parameters
        return {name: parameter.annotation for name, parameter in parameters.items() if name not in self.resources}

    def can_do_without(self, upstream: str) -> bool:
        return type(None) in get_args(self.inputs.get(upstream))

    @cached_property
    def code_version(self) -> str:
        if not self.table:
            return code_versions.of_functions(self.function)[:16]
        functions: list[Callable[..., Any]] = [self.function, self.table.conform, *filter(None, [self.table.check])]
        return digest([code_versions.of_functions(*functions), [column[:2] for column in self.table.columns]])[:16]

    @property
    def metadata(self) -> dict[str, Any]:
        columns = [dg.TableColumn(*column) for column in self.table.columns] if self.table else []
        return {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}

    def as_asset(self, absent: Sequence[str] = (), **options: Any) -> dg.AssetsDefinition:
        """The `absent` upstream assets are no inputs, and arrive as None."""

        @wraps(self.function)
        def compute(*ordered: Any, **named: Any) -> Any:
            return self.function(*ordered, **named, **dict.fromkeys(absent))

        whole = signature(self.function)
        present = [parameter for name, parameter in whole.parameters.items() if name not in absent]
        compute.__signature__ = whole.replace(parameters=present)  # type: ignore[attr-defined]
        kind = "parquet" if self.table else "python"
        return dg.asset(description=self.description, metadata=self.metadata, kinds={kind}, **options)(compute)


DECLARED: dict[str, Declaration] = {}


def _declare(partitions_def: dg.DynamicPartitionsDefinition | None, table: Any, options: _Options) -> Decorator:
    by = tuple(str(partitions_def.name).split("-")) if partitions_def else ()

    def decorate(function: Callable[..., Any]) -> dg.AssetsDefinition:
        DECLARED[function.__name__] = declaration = Declaration(function, by, table(by), **options)
        return declaration.as_asset(partitions_def=partitions_def, deps=declaration.after)

    return decorate


def table_asset(
    schema: type[dy.Schema],
    partitions_def: dg.DynamicPartitionsDefinition | None = None,
    check: Check | None = None,
    more_columns: str = "",
    **options: Unpack[_Options],
) -> Decorator:
    """For a function that returns a frame."""
    return _declare(partitions_def, lambda by: TableKind(schema, by, more_columns, check), options)


def file_asset(partitions_def: dg.DynamicPartitionsDefinition | None = None, **options: Unpack[_Options]) -> Decorator:
    """For a function that returns a `ModelFile`, or files' contents by their paths in the results folder."""
    return _declare(partitions_def, lambda by: None, options)
