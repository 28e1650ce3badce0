"""The version of a method is a hash of the code that it reaches, so an upgrade rebuilds what it changes."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from enhancer_assets.storage.checksums import digest

_PACKAGE = "enhancer_assets"
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rf"^\s*from ({_PACKAGE}[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Settings are hashed by value, and these others cannot change a result.
_IGNORED = {f"{_PACKAGE}.{name}" for name in ("study", "errors", "files", "assets.steps", "assets.keys")}


def _path(module: str) -> Path:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's hash, without blank and comment lines, and the modules that it imports."""
    source = _path(module).read_text(encoding="utf-8")
    imported = {
        candidate
        for parent, names in _IMPORT.findall(source)
        for candidate in (parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names)))
    }
    code = [line for line in source.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    return digest(code), frozenset(name for name in imported if _path(name).exists())


@cache
def of_modules(*modules: str) -> str:
    reached: dict[str, str] = {}
    waiting = set(modules)
    while waiting := waiting - reached.keys() - _IGNORED:
        module = waiting.pop()
        reached[module], imported = _read(module)
        waiting |= imported
    return digest(reached)


def _names_in(code: Any) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if inspect.iscode(inner)))


@cache
def of_function(function: Callable[..., Any]) -> str:
    """Covers the function, the helpers beside it that it calls, and every module that they use."""
    parts, modules = [inspect.getsource(function)], set()
    for name in sorted(_names_in(function.__code__) & function.__globals__.keys()):
        used = function.__globals__[name]
        module = used.__name__ if inspect.ismodule(used) else getattr(used, "__module__", "")
        if module == function.__module__ and inspect.isfunction(used):
            parts.append(of_function(used))
        elif module.startswith(_PACKAGE) and module != function.__module__:
            modules.add(module)
        elif isinstance(used, str | int | float | tuple):
            parts.append(repr(used))
    return digest([parts, of_modules(*modules)])
