"""Each step beside the usual tool, on simulated inputs. Needs bedtools and plink1.9 on the PATH.

Every side runs in its own process, for its peak memory. A slow baseline that is linear in its input is timed
on a sample and projected; the `sampled` column gives that share.
"""

import json
import os
import subprocess
import sys
import time

import click
import numpy as np

from benchmarks import speed_cases
from benchmarks.common import COMMAND, WORK, run_measured, show


def measure(name, side, scale, environment=()):
    """The seconds that a case's side reports, projected to its whole input, and its peak memory."""
    report = WORK / f"{name}.{side}.json"
    with report.open("w") as file:
        command = [sys.executable, "-m", "benchmarks.speed_cases", name, side, scale]
        _, memory = run_measured(command, stdout=file, env=os.environ | dict(environment))
    return json.loads(report.read_text().splitlines()[-1]) | {"memory": memory}


def fastest(runs):
    return min(runs, key=lambda run: run["seconds"])


def compare(name, scale):
    measure(name, "prepare", scale)
    if name in ("score_pairs", "training"):
        # Keras gets whichever oneDNN setting is faster.
        baseline = fastest(measure(name, "baseline", scale, {"TF_ENABLE_ONEDNN_OPTS": value}) for value in "01")
        ours = measure(name, "ours", scale)
    else:
        baseline, ours = (fastest(measure(name, side, scale) for _ in range(3)) for side in ("baseline", "ours"))
    if "values" in baseline:
        np.testing.assert_allclose(ours["values"][: len(baseline["values"])], baseline["values"], atol=1e-4)
    return {
        "work": name,
        "scale": scale,
        "input": ours["input"],
        "baseline s": baseline["seconds"],
        "sampled": baseline["share"],
        "ours s": ours["seconds"],
        "ratio": baseline["seconds"] / ours["seconds"],
        "baseline GB": baseline["memory"],
        "ours GB": ours["memory"],
    }


def start_up():
    demo = ["--results", WORK / "demo"]
    subprocess.run([*COMMAND, "run", *demo], check=True, capture_output=True)
    time.sleep(2)
    commands = {
        "import dagster": [sys.executable, "-c", "import dagster"],
        "run, nothing to do": [*COMMAND, "run", *demo],
        "--help": [*COMMAND, "--help"],
        "query": [*COMMAND, "query", "from hub_enhancers", *demo],
        "check": [*COMMAND, "check", *demo],
    }
    seconds = {name: min(run_measured(command)[0] for _ in range(5)) for name, command in commands.items()}
    show(
        {
            "command": list(seconds),
            "seconds": list(seconds.values()),
            "times the import": [s / seconds["import dagster"] for s in seconds.values()],
        }
    )


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice([*speed_cases.CASES, "start_up"]))
@click.option("--scale", "scales", multiple=True, type=float, default=[0.1, 1.0], help="The share of the full size.")
def main(cases, scales):
    WORK.mkdir(parents=True, exist_ok=True)
    for name in cases or [*speed_cases.CASES, "start_up"]:
        start_up() if name == "start_up" else show([compare(name, scale) for scale in scales])


if __name__ == "__main__":
    main()
