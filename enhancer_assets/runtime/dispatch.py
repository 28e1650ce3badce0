"""Runs stale tasks through Dagster, side by side, as their upstream results arrive."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import cached_property
from typing import Self

import dagster as dg

from enhancer_assets.errors import InputError
from enhancer_assets.runtime import celery_queue, cores, workers
from enhancer_assets.runtime.full_disk import explain_full_disk
from enhancer_assets.runtime.instance import close_unfinished_runs, open_instance
from enhancer_assets.runtime.interrupts import shielding_children
from enhancer_assets.runtime.observations import synchronise
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.records import Task

Say = Callable[[str], None]
_POLL_SECONDS = 2


class Dispatcher:
    """Opens the run history and starts the workers only when there is something to build."""

    def __init__(self, project: Project, say: Say) -> None:
        self._project, self._graph, self._say = project, project.graph, say
        self._resources = ExitStack()
        self.built: list[Task] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @cached_property
    def _instance(self) -> dg.DagsterInstance:
        instance = self._resources.enter_context(open_instance(self._project, cores.workers_for(self._project.study)))
        close_unfinished_runs(instance)
        self._resources.callback(close_unfinished_runs, instance)
        return instance

    @cached_property
    def _pool(self) -> tuple[Callable[[list[Task]], Future], int]:
        """A way to start a run, and how many may be under way."""
        study, broker = self._project.study, self._project.study.execution.broker
        size = celery_queue.count_celery_workers(broker) if broker else cores.workers_for(study)
        self._project.folder.abandoned()  # by an earlier build
        pool = self._resources.enter_context(workers.worker_pool(self._project, size))

        def start(run: list[Task]) -> Future:
            with shielding_children():  # the pool starts its processes as it needs them
                return pool.submit(workers.materialize, run)

        return start, size

    def tell_dagster(self, planner: Planner) -> None:
        synchronise(self._instance, planner)

    def _next_run(self, ready: list[Task], leads_to_slow: set[Task]) -> list[Task]:
        """One slow task, or else the quick ones of one partition; first those that slow ones wait for."""
        declared = self._graph.declared
        first = min(ready, key=lambda task: (task not in leads_to_slow, not declared[task.asset].slow))
        if declared[first.asset].slow:
            return [first]
        alike = (task for task in ready if declared[task.asset].by == declared[first.asset].by)
        return [task for task in alike if task.partition == first.partition and not declared[task.asset].slow]

    def run(self, planner: Planner, tasks: list[Task]) -> None:
        upstream = {task: set(self._graph.upstream[task]) for task in tasks}
        leads_to_slow = {up for task in tasks if self._graph.declared[task.asset].slow for up in upstream[task]}
        for task in reversed(tasks):
            leads_to_slow |= upstream[task] if task in leads_to_slow else set()
        waiting, total = list(tasks), len(tasks)
        ready: list[Task] = []
        running: dict[Future, tuple[list[Task], float]] = {}
        while waiting or ready or running:
            under_way = [task for run, _ in running.values() for task in run]
            for task in list(waiting):
                if upstream[task].isdisjoint([*waiting, *ready, *under_way]):
                    waiting.remove(task)
                    # An upstream that was rebuilt to the same content leaves this one fresh.
                    ready += planner.why_stale([task])
            while ready and len(running) < self._pool[1]:
                run = self._next_run(ready, leads_to_slow)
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
        killed = self._project.folder.abandoned()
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
