"""Finds a table's columns by role: the study's `columns` first, then the header, and only then position."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.delimited import Rows, plain_name, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.roles import Role

_NAMES_SHOWN = 30


@dataclass(frozen=True)
class Table(Rows):
    """Rows whose columns can be asked for by role. It remembers which one was taken for which."""

    named: dict[str, int] = field(default_factory=dict)  # the roles that the study or the header settles
    taken: dict[str, int] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # on how a role's column was understood

    def has(self, *roles: str) -> bool:
        """Whether the study or the header names a column for each of these roles."""
        return all(role in self.named for role in roles)

    def column(self, role: str, otherwise: int | None = None) -> int | None:
        """The column for a role. `otherwise` is its usual place, unless that is named for another role."""
        free = otherwise is not None and 0 <= otherwise < self.width and otherwise not in self.named.values()
        if (column := self.named.get(role, otherwise if free else None)) is not None:
            self.taken[role] = column
        return column

    def needed(self, role: str, otherwise: int | None = None, because: str = "") -> int:
        """As `column`, but its absence is an error. `because` names the setting that calls for it."""
        if (column := self.column(role, otherwise)) is None:
            raise InputError(f"{because}{', but ' * bool(because)}it has no `{role}` column. {self.how_to_name(role)}")
        return column

    def how_to_name(self, role: str) -> str:
        example = '"its name"' if self.header else self.width
        return f'Name one, as in {{ path = "...", columns = {{ {role} = {example} }} }}. {_on_offer(self)}'

    def heading(self, role: str) -> str:
        """The plain name over the role's column, which may tell its scale or assembly. Empty if there is none."""
        column = self.named.get(role, self.width)
        return plain_name(self.header[column]) if column < len(self.header) else ""

    def label(self, column: int) -> str:
        return self.header[column] if column < len(self.header) and self.header[column] else f"column {column + 1}"

    def parsed(self, format: str, table: pl.DataFrame) -> Parsed:
        """The result, with a record of the columns that have been asked for so far."""
        notes = {role: f" ({note})" for role, note in self.notes.items()}
        columns = {role: self.label(column) + notes.get(role, "") for role, column in self.taken.items()}
        return Parsed(format, table, columns=columns)


def read_table(
    file: InputFile,
    roles: Sequence[Role],
    header_has: Collection[str] = (),
    all_text: bool = False,
    keep: Callable[[pl.DataFrame], pl.DataFrame] = lambda cells: cells,
) -> Table:
    """As `read_rows`, for a table whose columns have these roles. A name for a role in `header_has` marks a header."""
    marks = {plain_name(name) for role in roles if role.name in header_has for name in role.headers.split()}
    marks |= {plain_name(name) for _, name in file.source.columns if isinstance(name, str)}
    known = {plain_name(name) for role in roles for name in role.headers.split()}
    return by_role(read_rows(file.path, file.source.sheet, marks - {""}, all_text, keep, known), roles, file)


def by_role(rows: Rows, roles: Sequence[Role], file: InputFile) -> Table:
    """Rows that have been read already, with their columns under these roles."""
    known = {role.name: role.headers.split() for role in roles}
    if unknown := [role for role, _ in file.source.columns if role not in known]:
        raise InputError(f"`columns` has the unknown role `{unknown[0]}`. The roles here are {', '.join(known)}.")
    chosen = {role: _chosen_column(rows, role, name) for role, name in file.source.columns}
    free = {at: plain_name(name) for at, name in enumerate(rows.header[: rows.width]) if at not in chosen.values()}
    found = {role: _first_headed(free, names) for role, names in known.items()}
    named = {role: at for role, at in found.items() if at is not None}
    return Table(rows.header, rows.cells, rows.separator, named | chosen)


def _first_headed(header: dict[int, str], names: list[str]) -> int | None:
    for name in names:
        plain = plain_name(name)
        for at, heading in header.items():
            if heading.startswith(plain) if name.endswith("*") else heading == plain:
                return at
    return None


def _chosen_column(rows: Rows, role: str, name: str | int) -> int:
    if isinstance(name, int):
        column = name - 1 if name <= rows.width else None
    else:
        column = rows.header.index(name) if name in rows.header else rows.find(plain_name(name))
    if column is None:
        raise InputError(f"`columns` gives {name!r} for `{role}`, but it has no such column. {_on_offer(rows)}")
    return column


def _on_offer(rows: Rows) -> str:
    if not rows.header:
        return f"It has no header, so its columns are numbered 1 to {rows.width}."
    return f"Its columns are {', '.join(rows.header[:_NAMES_SHOWN])}{' and more' * (len(rows.header) > _NAMES_SHOWN)}."
