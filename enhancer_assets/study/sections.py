"""What every section of a study file shares: safe names, lists that may be one value, and no unknown keys."""

import difflib
import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]


def _safe_name(name: str) -> str:
    # Names become file names and partition keys.
    if not re.fullmatch(r"\w[\w.+ -]{0,63}", name) or name != name.strip():
        raise ValueError(
            f"{name!r} cannot be a name: use up to 64 letters, digits, spaces and . _ + -, "
            "starting with a letter or digit"
        )
    return name


def distinct_names(named: dict[str, Any]) -> dict[str, Any]:
    if len({name.casefold() for name in named}) < len(named):
        raise ValueError("two names differ only in letter case, which many disks ignore: rename one")
    return named


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, AfterValidator(_safe_name)]
Words = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]
Chromosomes = Annotated[tuple[str, ...], BeforeValidator(lambda names: [str(n) for n in listed(names)])]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [name for name, field in cls.model_fields.items() if not field.exclude]
        unknown = [key for key in given if key not in cls.model_fields] if isinstance(given, dict) else []
        hints = []
        for key in unknown:
            close = difflib.get_close_matches(key, known, n=1)
            remedy = f"did you mean `{close[0]}`?" if close else f"the keys here are {', '.join(known)}"
            hints.append(f"unknown key `{key}`: {remedy}")
        if hints:
            raise ValueError("; ".join(hints))
        return given
