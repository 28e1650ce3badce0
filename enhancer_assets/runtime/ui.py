"""Starts Dagster's UI and daemon on a project's own results and run history."""

import os
import signal
import sys
from typing import NoReturn

from enhancer_assets.runtime import cores
from enhancer_assets.runtime.instance import open_instance
from enhancer_assets.runtime.jobs import definitions
from enhancer_assets.runtime.observations import synchronise
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.sensors import UI_VARIABLE


def serve(project: Project, host: str, port: int) -> NoReturn:
    definitions(project)  # a fault in the study is better reported here than in the browser
    with open_instance(project, cores.workers_for(project.study)) as instance:
        synchronise(instance, Planner(project, "none"))
    # A shell ignores SIGINT in background jobs, and Dagster needs it to stop its own children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ[UI_VARIABLE] = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    os.chdir(project.folder.dagster_home)
    dagster = [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster"]  # its successor is not installed
    command = [*dagster, "dev", "-m", "enhancer_assets.definitions", "--host", host, "--port", str(port)]
    os.execve(sys.executable, command, os.environ | cores.thread_limits(project.study) | project.environment)
