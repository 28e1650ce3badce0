"""Where a run's steps execute: in its own process, or on Celery workers that share the results folder."""

import os
from pathlib import Path
from typing import Any

import dagster as dg

from enhancer_assets.assets.factory import build_assets
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.io_manager import ResultsIOManager

_QUEUE = "dagster"


def _celery_settings(broker: str) -> dict[str, Any]:
    try:
        import dagster_celery  # noqa: F401
    except ImportError:
        raise InputError(
            'execution.broker needs the `celery` extra: pip install ".[celery]" in the clone.'
        ) from None
    # A step can outlast any timeout, and must not be handed out twice.
    source = {"worker_prefetch_multiplier": 1, "task_acks_late": False, "task_default_queue": _QUEUE}
    return {
        "broker": broker,
        "backend": broker if broker.startswith("redis") else "rpc://",
        "config_source": source,
    }


def _celery_app(broker: str) -> Any:
    settings = _celery_settings(broker)
    from dagster_celery.make_app import make_app

    return make_app({"include": [], **settings})


def asset_definitions(project: Project, **more: Any) -> dg.Definitions:
    executor = dg.in_process_executor
    if broker := project.study.execution.broker:
        settings = _celery_settings(broker)
        from dagster_celery import celery_executor

        executor = celery_executor.configured(settings)
    resources = {"io_manager": ResultsIOManager(root=str(project.root))}
    return dg.Definitions(
        assets=build_assets(project.graph, project.folder), resources=resources, executor=executor, **more
    )


def asset_job(project: Project) -> dg.JobDefinition:
    return asset_definitions(project).resolve_implicit_global_asset_job_def()


def rebuild_asset_job(study: str, results: str) -> dg.JobDefinition:
    return asset_job(Project.open(Path(study), Path(results)))


def execute_on_celery(
    project: Project, partition_key: str | None, tags: dict[str, str], options: dict[str, Any]
) -> Any:
    job = dg.build_reconstructable_job(
        __name__,
        rebuild_asset_job.__name__,
        reconstructable_kwargs={"study": str(project.study_path), "results": str(project.root)},
    )
    return dg.execute_job(
        job, tags=tags | ({"dagster/partition": str(partition_key)} if partition_key else {}), **options
    )


def count_celery_workers(broker: str) -> int:
    app = _celery_app(broker)
    from kombu.exceptions import OperationalError

    try:
        count = len(app.control.ping(timeout=1.5))
    except OperationalError as error:
        raise InputError(
            f"execution.broker cannot be reached ({error}). Start it, or remove the key."
        ) from None
    if not count:
        raise InputError(
            "No Celery worker answers at execution.broker. Start some with `enhancer-assets worker`."
        )
    return count


def serve_as_worker(project: Project) -> None:
    if not (broker := project.study.execution.broker):
        raise InputError("A worker needs execution.broker in the study, such as redis://localhost:6379/0.")
    app = _celery_app(broker)
    from dagster_celery.tasks import create_task

    create_task(app)
    name = f"{os.getpid()}@%h"
    app.worker_main(
        [
            "worker",
            "--pool=prefork",
            "--concurrency=1",
            f"--hostname={name}",
            f"--queues={_QUEUE}",
            "--loglevel=WARNING",
        ]
    )
