"""Finds the faults in a study's inputs, all at once, before anything is trained or written."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from enhancer_assets.errors import InputError
from enhancer_assets.formats.accounting import Reading
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.storage.records import Task
from enhancer_assets.study import Source

T = TypeVar("T")
_READERS = 2  # threads; Polars uses more within each


@dataclass
class Findings:
    readings: list[Reading] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # by task
    errors: dict[str, None] = field(default_factory=dict)  # in order, each once

    def attempt(self, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except InputError as error:
            self.errors[str(error)] = None
            return None

    def raise_errors(self) -> None:
        if self.errors:
            raise InputError("\n".join(self.errors))


def read_inputs(inputs: Inputs, sources: Iterable[Source], findings: Findings) -> None:
    sources = list(dict.fromkeys(sources))
    if findings.attempt(lambda: inputs.reference.genome) is None:
        # Nothing can be placed without the genome, but missing files can still be reported.
        for source in sources:
            findings.attempt(partial(inputs.locator.checksum, source))
        return
    listed = [file for source in sources for file in findings.attempt(partial(inputs.listed, source)) or ()]
    with ThreadPoolExecutor(_READERS) as threads:
        started = [threads.submit(inputs.parser.reading, source) for source in dict.fromkeys([*sources, *listed])]
        try:
            findings.readings += filter(None, (findings.attempt(reading.result) for reading in started))
        finally:
            threads.shutdown(cancel_futures=True)


def screen(planner: Planner, stale_tasks: list[Task], findings: Findings) -> None:
    """Works out in memory the cheap results that show whether the inputs fit together and suffice."""
    previews: dict[Task, Any] = {}

    def preview(task: Task) -> Any:
        if task not in previews:
            previews[task] = planner.compute(task, preview) if task in stale_tasks else planner.records.load(task)
        return previews[task]

    for task in stale_tasks:
        describe = planner.graph.declared[task.asset].screen
        if describe and (table := findings.attempt(partial(preview, task))) is not None:
            findings.notes[str(task)] = describe(table)
