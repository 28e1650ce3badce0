"""Sends steps to Celery workers that share the results folder."""

import os
from typing import Any

import dagster as dg

from enhancer_assets.errors import InputError
from enhancer_assets.runtime.project import Project

_QUEUE = "dagster"


def _celery_settings(broker: str) -> dict[str, Any]:
    try:
        import dagster_celery  # noqa: F401
    except ImportError:
        raise InputError('execution.broker needs the `celery` extra: pip install ".[celery]" in the clone.') from None
    # A step can outlast any timeout, so it is acknowledged as it starts.
    source: dict[str, Any] = {"worker_prefetch_multiplier": 1, "task_acks_late": False, "task_default_queue": _QUEUE}
    on_redis = broker.startswith("redis")
    if on_redis:
        # A busy worker would hold the next step unacknowledged, and after its visibility timeout Redis would hand
        # that out again. So steps wait in the queue for an idle worker, and none is ever put back.
        source |= {"worker_disable_prefetch": True, "broker_transport_options": {"ack_emulation": False}}
    return {"broker": broker, "backend": broker if on_redis else "rpc://", "config_source": source}


def _celery_app(broker: str) -> Any:
    settings = _celery_settings(broker)
    from dagster_celery.make_app import make_app

    return make_app({"include": [], **settings})


def celery_executor_for(broker: str) -> dg.ExecutorDefinition:
    settings = _celery_settings(broker)
    from dagster_celery import celery_executor

    return celery_executor.configured(settings)


def count_celery_workers(broker: str) -> int:
    app = _celery_app(broker)
    from kombu.exceptions import OperationalError

    try:
        count = len(app.control.ping(timeout=1.5))
    except OperationalError as error:
        raise InputError(f"execution.broker cannot be reached ({error}). Start it, or remove the key.") from None
    if not count:
        raise InputError("No Celery worker answers at execution.broker. Start some with `enhancer-assets worker`.")
    return count


def serve_as_worker(project: Project) -> None:
    if not (broker := project.study.execution.broker):
        raise InputError("A worker needs execution.broker in the study, such as redis://localhost:6379/0.")
    app = _celery_app(broker)
    from dagster_celery.tasks import create_task

    create_task(app)
    os.environ.update(project.environment)  # the UI's runs find their study by it
    # A process would go on using the study file as it first read it, so each step gets a new one.
    one_by_one = ["--pool=prefork", "--concurrency=1", "--max-tasks-per-child=1"]
    app.worker_main(["worker", *one_by_one, f"--hostname={os.getpid()}@%h", f"--queues={_QUEUE}", "--loglevel=WARNING"])
