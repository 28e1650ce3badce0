"""The version of an asset's code is a hash of what it reaches, so an upgrade rebuilds just what it changes.

Comments, docstrings and layout do not count. Within `assets`, where one module serves many assets, the unit is a
function or a class; elsewhere it is a module, with any template that it names.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from enhancer_assets.storage.checksums import digest

_PACKAGE = "enhancer_assets"
_ROOT = Path(__file__).parents[2]
# Settings and input files are hashed by value, and the rest is bookkeeping that cannot change a result.
_IGNORED = tuple(
    f"{_PACKAGE}.{name}."
    for name in (
        *("study", "errors", "files", "formats.remote", "assets.resources"),
        *("storage.checksums", "storage.code_versions", "storage.folder", "storage.inputs.locating"),
    )
)
_HAS_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef)
_Unit = tuple[str, str | None]  # a module, and perhaps a name within it


@dataclass(frozen=True)
class _Module:
    tree: ast.Module
    imports: dict[str, _Unit]  # of the package's own code, by the name that each has here
    templates: list[str]


def _path(module: str) -> Path:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _read(module: str) -> _Module:
    path = _path(module)
    tree, templates = ast.parse(path.read_bytes()), []
    imports: dict[str, _Unit] = {}
    for node in ast.walk(tree):
        if isinstance(node, _HAS_DOCSTRING) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.ImportFrom) and (parent := node.module or "").startswith(_PACKAGE):
            for alias in node.names:
                child = f"{parent}.{alias.name}"
                imports[alias.asname or alias.name] = (child, None) if _path(child).exists() else (parent, alias.name)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(".jinja"):
            templates.append(path.with_name(node.value).read_text(encoding="utf-8"))
    return _Module(tree, imports, templates)


def _names_defined(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        yield from (name.id for name in ast.walk(node) if isinstance(name, ast.Name) and type(name.ctx) is ast.Store)


@cache
def _hash_and_reach(module: str, name: str | None) -> tuple[str, set[_Unit]]:
    read = _read(module)
    if name is None:
        return digest([ast.dump(read.tree), read.templates]), set(read.imports.values())
    if name in read.imports:
        return "", {read.imports[name]}
    parts: list[ast.AST] = []
    for node in (node for node in read.tree.body if name in _names_defined(node)):
        # An asset's decorator says where it goes in the graph, not what it computes.
        parts += [node.args, *node.body] if isinstance(node, ast.FunctionDef) else [node]
    used = {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}
    return digest(list(map(ast.dump, parts))) if parts else "", {(module, other) for other in used}


def _version(*start: _Unit) -> str:
    reached: dict[_Unit, str] = {}
    waiting = list(start)
    while waiting:
        module, name = waiting.pop()
        unit = module, name if module.startswith(f"{_PACKAGE}.assets.") else None
        if unit not in reached and not f"{module}.".startswith(_IGNORED):
            reached[unit], further = _hash_and_reach(*unit)
            waiting += further
    return digest(sorted(filter(None, reached.values())))


@cache
def of_modules(*modules: str) -> str:
    return _version(*((module, None) for module in modules))


def of_functions(*functions: Callable[..., Any]) -> str:
    return _version(*((function.__module__, function.__name__) for function in functions))
