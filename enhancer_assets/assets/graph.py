"""The assets that a study has the inputs for, their partitions, and what each partition is built from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import product
from typing import Any

from enhancer_assets.assets import (
    contact_hubs,
    contact_models,
    contact_motifs,
    contact_pairs,
    contact_validation,
    inputs,
    reporting,
    snp_sets,
    snp_tests,
    targets,
    tissue_evaluation,
    tissue_models,
)
from enhancer_assets.assets.steps import From, Group, Key, Step, Upstream, parameters
from enhancer_assets.errors import InputError
from enhancer_assets.study import Source, Study, sources_in

_MODULES = (
    inputs,
    contact_pairs,
    contact_models,
    contact_hubs,
    contact_motifs,
    contact_validation,
    tissue_models,
    tissue_evaluation,
    snp_sets,
    snp_tests,
    targets,
    reporting,
)
GROUPS = [group for module in _MODULES for group in vars(module).values() if isinstance(group, Group)]
STEPS = {step.name: step for group in GROUPS for step in group.steps}
REPORT = reporting.report.name
COMPARISON = contact_models.model_comparison.name


@dataclass(frozen=True)
class Task:
    """One partition of one asset."""

    step: Step
    values: tuple[str, ...] = ()

    @property
    def partition(self) -> dict[str, str]:
        return dict(zip(self.step.by, self.values, strict=True))

    def __str__(self) -> str:
        return "/".join((self.step.name, *self.values))


def reach(functions: Iterable[Callable[..., Any]]) -> Iterator[tuple[str, Key | From | Upstream | None]]:
    """The parameters of these functions, and of every function that supplies one."""
    for function in functions:
        for name, origin in parameters(function).items():
            yield name, origin
            if isinstance(origin, From):
                yield from reach([origin.function])


class Graph:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.dimensions = {
            "cell_line": tuple(sorted(study.cell_lines)),
            "scheme": study.schemes,
            "tissue": tuple(sorted(study.tissues)),
        }
        self.steps: dict[str, Step] = {}
        self.left_out: dict[str, str] = {}  # with the key that would add each
        needs = {
            name: [up for up, origin in reach(step.functions) if isinstance(origin, Upstream)]
            for name, step in STEPS.items()
        }
        for name in TopologicalSorter(needs | {REPORT: [name for name in STEPS if name != REPORT]}).static_order():
            if lacking := next(self._lacking(STEPS[name]), None):
                self.left_out[name] = lacking
            else:
                self.steps[name] = STEPS[name]

    def _lacking(self, step: Step) -> Iterator[str]:
        yield from (f"{dimension}s.<name>" for dimension in step.by if not self.dimensions[dimension])
        for name, origin in reach(step.functions):
            if isinstance(origin, Upstream) and not origin.optional and name in self.left_out:
                yield self.left_out[name]
            elif (
                isinstance(origin, Key)
                and origin.needed
                and not any(self.value(origin, task) for task in self.tasks_of(step))
            ):
                yield origin.shown

    def tasks_of(self, step: Step) -> list[Task]:
        return [Task(step, values) for values in product(*(self.dimensions[name] for name in step.by))]

    @property
    def tasks(self) -> list[Task]:
        """All of them, each after its upstream."""
        return [task for step in self.steps.values() for task in self.tasks_of(step)]

    def value(self, key: Key, task: Task) -> Any:
        value: Any = self.study
        for part in key.path.split("."):
            value = value[task.partition[part[1:-1]]] if part.startswith("{") else getattr(value, part)
        return value

    def lacks(self, task: Task) -> str | None:
        """A needed key that only other cell lines or tissues have. The task's table is then empty."""
        needed = (key for _, key in reach(task.step.functions) if isinstance(key, Key) and key.needed)
        return next((key.shown for key in needed if not self.value(key, task)), None)

    def providers(self, name: str, origin: Upstream, task: Task) -> list[Task]:
        """The partitions of an upstream asset that a task reads. Outside the comparison, that is one scheme's."""
        if name not in self.steps or not origin.when(self.study):
            return []
        own = {"scheme": self.study.contacts.scheme} | task.partition
        return [
            up
            for up in self.tasks_of(self.steps[name])
            if all(own.get(d, value) == value for d, value in up.partition.items())
        ]

    def upstream(self, task: Task) -> list[Task]:
        wanted = ((name, origin) for name, origin in reach(task.step.functions) if isinstance(origin, Upstream))
        return list(dict.fromkeys(up for name, origin in wanted for up in self.providers(name, origin, task)))

    def sources(self, task: Task) -> list[Source]:
        """The files that a task reads itself."""
        found: list[Source] = []
        for name, origin in reach(task.step.functions):
            if isinstance(origin, Key):
                found += sources_in(self.value(origin, task))
            elif name == "readings":
                found += self.study.sources
        return list(dict.fromkeys(found))

    def select(self, names: Iterable[str] = (), comparison: bool = False, **partition: str) -> list[Task]:
        """The named assets, or else all but those on request, and everything upstream of them, in order."""
        names = list(names)
        for name in names:
            if name in self.left_out:
                raise InputError(f"{name} is left out of this study. Add {self.left_out[name]}.")
            if name not in self.steps:
                raise InputError(f"There is no asset {name!r}. This study has: {', '.join(sorted(self.steps))}.")
        for dimension, value in partition.items():
            if value not in self.dimensions[dimension]:
                known = ", ".join(self.dimensions[dimension]) or "none"
                raise InputError(f"The study has no {dimension.replace('_', ' ')} {value!r}. It has: {known}.")
        names = (names or [name for name, step in self.steps.items() if not step.on_request]) + [
            COMPARISON
        ] * comparison
        chosen = {
            task for task in self.tasks if task.step.name in names and partition.items() <= task.partition.items()
        }
        for task in reversed(self.tasks):
            if task in chosen:
                chosen.update(self.upstream(task))
        return [task for task in self.tasks if task in chosen]
