"""An input file as a study names it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
)

from enhancer_assets.study.sections import Name, Section, Share, listed


class Source(Section):
    """One input file. `path` is as the user wrote it; `location` is where it is."""

    path: str = Field(min_length=1)
    assembly: str | None = None
    format: str | None = None
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    md5: str | None = Field(None, pattern=r"^[0-9a-fA-F]{32}$")
    min_count: float | None = Field(None, ge=0)
    max_q: Share | None = None
    min_score: float | None = None
    sheet: str | None = None
    resolution: PositiveInt | None = None
    bins: str | None = None
    # Pairs of a role and a column's name or number, since a Source must be hashable.
    columns: Annotated[
        tuple[tuple[str, PositiveInt | str], ...],
        BeforeValidator(lambda given: sorted(given.items()) if isinstance(given, dict) else given),
    ] = ()
    kind: str = Field("", exclude=True)
    base: str = Field("", exclude=True)

    @property
    def location(self) -> str:
        if is_url(self.path):
            return self.path
        if is_url(self.base):
            return f"{self.base}/{self.path}"
        return str(Path(self.base, Path(self.path).expanduser()))

    @property
    def label(self) -> str:
        """The name for messages and reports, without any password or token that a URL carries."""
        shown = without_secrets(self.path) if is_url(self.path) else self.path
        return f"{shown} [{self.sheet}]" if self.sheet else shown

    def companion(self, path: str) -> "Source":
        """A file that belongs with this one, such as a PLINK panel's .bim."""
        return Source(path=path, base=self.base, kind=self.kind)


def is_url(path: str) -> bool:
    return bool(re.match(r"\s*[a-zA-Z][\w+.-]+://", path))


def without_secrets(url: str) -> str:
    """A URL without its user, password, query, parameters and fragment."""
    scheme, _, rest = url.partition("://")
    # A colon that no port follows starts a password, even one with a / ? or # left unescaped.
    rest = re.sub(r"^([^/?#]*@|[^/?#:\[]*:(?!\d+/).*@)", "", rest)
    return f"{scheme}://{re.split('[?#;]', rest)[0]}"


def files_of(kind: str) -> BeforeValidator:
    def as_sources(value: Any, info: ValidationInfo) -> Any:
        placed = {"kind": kind, "base": (info.context or {}).get("base", "")}
        tables = [entry if isinstance(entry, dict) else {"path": entry} for entry in listed(value)]
        return [table | placed for table in tables]

    return BeforeValidator(as_sources)


Sources = tuple[Source, ...]
Tracks = dict[Name, Annotated[Sources, files_of("track"), Field(min_length=1)]]


def sources_in(value: Any) -> Iterator[Source]:
    """Every file named anywhere within a part of the study."""
    if isinstance(value, Source):
        yield value
    elif isinstance(value, BaseModel):
        yield from sources_in(dict(value))
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from sources_in(item)
