"""The command, with a visibility timeout of one second and a Celery task that notes each time it starts."""

import time
from pathlib import Path

from celery import shared_task
from kombu.transport.redis import Channel

from enhancer_assets.cli import main


@shared_task(name="step")
def step(name, seconds):
    with Path("started").open("a") as file:
        file.write(f"{name}\n")
    time.sleep(seconds)


if __name__ == "__main__":
    Channel.visibility_timeout = Channel.unacked_restore_interval = Channel.unacked_restore_throttle = 1
    main()
