"""How an asset is declared: a function whose parameters say what it is built from.

A parameter is an upstream asset of that name (optional if it may be `None`), a study key marked `Key`, the
result of another such function marked `From`, or one of `SUPPLIED`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypedDict, Unpack, get_args, get_origin, get_type_hints

import dataframely as dy
import polars as pl

from enhancer_assets.study import Study

CELL_LINE, SCHEME, TISSUE = ("cell_line",), ("cell_line", "scheme"), ("tissue",)
SUPPLIED = {
    *SCHEME,
    *TISSUE,
    "genome",  # the study's `Genome`
    "rng",  # a generator of this task's own, from the study's seed
    "fitting",  # a name, a seed and a place for checkpoints
    "readings",  # what came of reading each input file
    "previous",  # this asset's own last table, if there is one
    "results",  # every result that is current, without asking for any to be built
    "table",  # for a check or an export: the table just built
}


@dataclass(frozen=True)
class Key:
    """A dotted path into the study, in which `{cell_line}` and `{tissue}` stand for the partition's.

    Files arrive loaded. If the key is `needed` and the study lacks it, the asset is left out.
    """

    path: str
    needed: bool = False
    shown_as: str = ""  # the key that a user would add, where it is not the path

    @property
    def shown(self) -> str:
        return self.shown_as or self.path.format(cell_line="<name>", tissue="<name>")


@dataclass(frozen=True)
class From:
    function: Callable[..., Any]


@dataclass(frozen=True)
class Upstream:
    optional: bool = False
    when: Callable[[Study], bool] = lambda study: True


@dataclass(frozen=True)
class Step:
    function: Callable[..., Any]
    group: str
    schema: type[dy.Schema] | None = None
    by: tuple[str, ...] = ()
    on_request: bool = False
    slow: bool = False  # started first, and alone in its run
    more_columns: str = ""  # describes the columns that the study decides
    headline: Callable[[pl.DataFrame], dict[str, Any]] | None = None
    check: Callable[..., tuple[bool, str]] | None = None
    exports: Callable[..., dict[str, bytes]] | None = None
    screen: Callable[..., str] | None = None  # raises, before anything is built, what building would

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def functions(self) -> list[Callable[..., Any]]:
        return [function for function in (self.function, self.check, self.exports) if function]


class _Options(TypedDict, total=False):
    by: tuple[str, ...]
    on_request: bool
    slow: bool
    more_columns: str
    headline: Callable[[pl.DataFrame], dict[str, Any]]
    check: Callable[..., tuple[bool, str]]
    exports: Callable[..., dict[str, bytes]]
    screen: Callable[..., str]


class Group:
    """The assets of one module, in the order of their declaration."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.steps: list[Step] = []

    def asset(
        self, schema: type[dy.Schema] | None, **options: Unpack[_Options]
    ) -> Callable[[Callable[..., Any]], Step]:
        """With a schema, the function returns a table; without, a `ModelFile`, or files by their paths."""

        def declare(function: Callable[..., Any]) -> Step:
            self.steps.append(Step(function, self.name, schema, **options))
            return self.steps[-1]

        return declare


@cache
def parameters(function: Callable[..., Any]) -> dict[str, Key | From | Upstream | None]:
    """Where each parameter comes from; None for the supplied ones."""
    found: dict[str, Key | From | Upstream | None] = {}
    for name, hint in get_type_hints(function, include_extras=True).items():
        if get_origin(hint) is Annotated:
            found[name] = get_args(hint)[1]
        elif name != "return":
            found[name] = None if name in SUPPLIED else Upstream(optional=type(None) in get_args(hint))
    return found
