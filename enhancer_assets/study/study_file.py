"""Reads a study file, and names its default results folder."""

import re
import tomllib
from pathlib import Path

from pydantic import (
    ValidationError,
)

from enhancer_assets.errors import InputError
from enhancer_assets.study.analyses import (
    Study,
)

DEMO = "demo"  # the name of the study that is used when none is given


def load_study(path: Path) -> Study:
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Study.model_validate({"name": path.stem} | given, context={"base": str(path.resolve().parent)})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `enhancer-assets init` writes a study file.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Save it as UTF-8, and write Windows paths in 'single quotes'."
        ) from None
    except ValidationError as error:
        faults = (
            f"  {'.'.join(str(part) for part in fault['loc'] if part != '[key]') or 'top level'}: "
            f"{fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
            # A list whose only entry is faulty is also reported as too short.
            if not (fault["type"] == "too_short" and fault["input"])
        )
        raise InputError("\n".join([f"{path} has faults:", *faults])) from None


def results_path(study_name: str) -> Path:
    """The default results folder, which no name can lead out of `results/`."""
    return Path("results", re.sub(r"[^\w.+ -]|^\.", "_", study_name))
