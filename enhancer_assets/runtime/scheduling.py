"""Runs stale tasks through Dagster, side by side, as their upstream results arrive."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import cached_property
from typing import Self

from enhancer_assets.assets.builder import Builder
from enhancer_assets.assets.graph import Task
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.full_disk import explain_full_disk
from enhancer_assets.runtime.interrupts import shielding_children
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.staleness import stale

Say = Callable[[str], None]
_POLL_SECONDS = 2


def _next_run(ready: list[Task], leads_to_slow: set[Task]) -> list[Task]:
    """One slow task, or else the quick ones of one partition; first those that slow ones wait for."""
    first = min(ready, key=lambda task: (task not in leads_to_slow, not task.step.slow))
    if first.step.slow:
        return [first]
    return [task for task in ready if task.partition == first.partition and not task.step.slow]


class Scheduler:
    """Starts Dagster and the workers only when there is something to build."""

    def __init__(self, project: Project, builder: Builder, say: Say) -> None:
        self._project, self._builder, self._say = project, builder, say
        self._resources = ExitStack()
        self.built: list[Task] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @cached_property
    def _pool(self) -> tuple[Callable[[list[Task]], Future], int]:
        """A way to start a run, and how many may be under way."""
        from enhancer_assets.runtime import cores, executors, workers
        from enhancer_assets.runtime.instance import close_unfinished_runs, open_instance

        study = self._project.study
        size = (
            executors.count_celery_workers(broker) if (broker := study.execution.broker) else cores.workers_for(study)
        )
        instance = self._resources.enter_context(open_instance(self._project, cores.workers_for(study)))
        close_unfinished_runs(instance)
        self._resources.callback(close_unfinished_runs, instance)
        self._builder.folder.abandoned()  # by an earlier build
        pool = self._resources.enter_context(workers.worker_pool(self._project, size))

        def start(run: list[Task]) -> Future:
            with shielding_children():  # the pool starts its processes as it needs them
                return pool.submit(workers.materialize, [task.step.name for task in run], run[0].values)

        return start, size

    def run(self, tasks: list[Task]) -> None:
        upstream = {task: set(self._builder.graph.upstream(task)) for task in tasks}
        leads_to_slow = {up for task in tasks if task.step.slow for up in upstream[task]}
        for task in reversed(tasks):
            leads_to_slow |= upstream[task] if task in leads_to_slow else set()
        waiting, total = list(tasks), len(tasks)
        ready: list[Task] = []
        running: dict[Future, tuple[list[Task], float]] = {}
        while waiting or ready or running:
            for task in list(waiting):
                if upstream[task].isdisjoint(
                    [*waiting, *ready, *(other for run, _ in running.values() for other in run)]
                ):
                    waiting.remove(task)
                    # An upstream that was rebuilt to the same content leaves this one fresh.
                    ready += stale(self._builder, [task])
            while ready and len(running) < self._pool[1]:
                run = _next_run(ready, leads_to_slow)
                ready = [task for task in ready if task not in run]
                running[self._pool[0](run)] = run, time.monotonic()
            for future in self._finished(running):
                run, started = running.pop(future)
                self.built += run
                left = len(waiting) + len(ready) + sum(len(other) for other, _ in running.values())
                self._say(
                    f"[{total - left:>3}/{total}] {', '.join(map(str, run))} ({time.monotonic() - started:.0f} s)"
                )

    def _finished(self, running: dict[Future, tuple[list[Task], float]]) -> set[Future]:
        done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        killed = self._builder.folder.abandoned()
        for future in done:
            if isinstance(future.exception(), BrokenProcessPool):
                killed += map(str, running[future][0])
            elif failure := future.result():
                raise InputError(failure)
        if killed:
            raise InputError(
                explain_full_disk((), self._project.root)  # SQLite's mapped files kill a process when space runs out
                or f"The worker building {killed[0]} died, perhaps for want of memory. Run again to resume; "
                "execution.workers = 1 needs the least memory."
            )
        return done
