"""Steps that outlast Redis's visibility timeout."""

import shutil
import sys
from pathlib import Path

import pytest
from celery import Celery

from enhancer_assets_tests.runtime import impatient_worker
from enhancer_assets_tests.runtime.tiny import write_study
from enhancer_assets_tests.servers import redis_server, running, wait_until


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_neither_a_long_step_nor_the_one_behind_it_is_handed_out_twice(in_empty_folder, tmp_path):
    (started := Path("started")).touch()
    with redis_server(tmp_path) as broker, Celery(broker=broker, set_as_current=False) as app:
        study = write_study("study.toml", 3, f'execution.broker = "{broker}"')

        def send(name, seconds=0):
            app.send_task("step", (name, seconds), queue="dagster")

        send("long", 4)
        send("behind")
        with running([sys.executable, impatient_worker.__file__, "worker", "--study", study]):
            wait_until(lambda: "behind" in started.read_text())
            send("last")  # a step that was put back would come before this one
            wait_until(lambda: "last" in started.read_text())
    assert started.read_text().split() == ["long", "behind", "last"]
