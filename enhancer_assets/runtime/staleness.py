"""The one function that decides what is stale."""

from collections.abc import Iterable

from enhancer_assets.assets.builder import Builder
from enhancer_assets.assets.graph import Task


def stale(builder: Builder, tasks: Iterable[Task]) -> list[Task]:
    """Of tasks in graph order, those that are missing, damaged, out of date, or downstream of one that is."""
    found: dict[Task, None] = {}
    for task in tasks:
        record = builder.folder.record(str(task))
        if (
            record is None
            or any(up in found for up in builder.graph.upstream(task))
            or record.fingerprint != builder.fingerprint(task)
            or not builder.folder.is_intact(record)
        ):
            found[task] = None
    return list(found)
