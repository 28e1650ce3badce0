"""Dagster's UI and daemon as `enhancer-assets ui` starts them, and a browser to look at them."""

import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
import pytest
import requests
from playwright.sync_api import sync_playwright

from enhancer_assets_tests.servers import free_port, running, wait_until
from enhancer_assets_tests.studies import COMMAND

_REPOSITORY = 'repositoryLocationName: "enhancer_assets.definitions", repositoryName: "__repository__"'
FINISHED = ("SUCCESS", "FAILURE", "CANCELED")


@dataclass
class Ui:
    url: str
    process: psutil.Process

    def ask(self, query):
        answer = requests.post(f"{self.url}/graphql", json={"query": query}, timeout=60).json()
        assert "errors" not in answer, answer
        return answer["data"]

    def page(self):
        return requests.get(self.url, timeout=60).text

    def assets(self):
        with suppress(requests.ConnectionError):
            return [
                node["assetKey"]["path"][-1] for node in self.ask("{ assetNodes { assetKey { path } } }")["assetNodes"]
            ]

    def runs(self, tag):
        """The finished runs that carry a tag, oldest first."""
        found = self.ask("{ runsOrError { ... on Runs { results { id status tags { key value } } } } }")
        runs = [run | {"tags": {t["key"]: t["value"] for t in run["tags"]}} for run in found["runsOrError"]["results"]]
        return [run for run in reversed(runs) if tag in run["tags"] and run["status"] in FINISHED]

    def status(self):
        """Dagster's own word on each result, by task."""
        nodes = self.ask("{ assetNodes { assetKey { path } isMaterializable isPartitioned staleStatus } }")[
            "assetNodes"
        ]
        built = {node["assetKey"]["path"][-1]: node for node in nodes if node["isMaterializable"]}
        found = {name: node["staleStatus"] for name, node in built.items() if not node["isPartitioned"]}
        keys = ", ".join(f'{{path: ["{name}"]}}' for name in built.keys() - found.keys())
        query = f"{{ assetNodes(assetKeys: [{keys}]) {{ assetKey {{ path }} partitionKeys staleStatusByPartition }} }}"
        for node in self.ask(query)["assetNodes"]:
            for key, status in zip(node["partitionKeys"], node["staleStatusByPartition"], strict=True):
                found["/".join([*node["assetKey"]["path"], *key.split("|")])] = status
        return found

    def unsynced(self):
        return {task for task, status in self.status().items() if status != "FRESH"}

    def launch(self, job, partition=None, assets=()):
        """The new run's id."""
        chosen = ", ".join(f'{{path: ["{name}"]}}' for name in assets)
        selector = f'{{{_REPOSITORY}, jobName: "{job}"' + f", assetSelection: [{chosen}]" * bool(assets) + "}"
        tags = f', executionMetadata: {{tags: [{{key: "dagster/partition", value: "{partition}"}}]}}' * bool(partition)
        return self._started(f"launchRun(executionParams: {{selector: {selector}{tags}}})")

    def re_execute(self, run):
        return self._started(f'launchRunReexecution(reexecutionParams: {{parentRunId: "{run}", strategy: ALL_STEPS}})')

    def _started(self, mutation):
        answer = self.ask(f"mutation {{ it: {mutation} {{ __typename ... on LaunchRunSuccess {{ run {{ id }} }} }} }}")
        assert "run" in answer["it"], answer
        return answer["it"]["run"]["id"]

    def outcome(self, run):
        def finished():
            status = self.ask(f'{{ runOrError(runId: "{run}") {{ ... on Run {{ status }} }} }}')["runOrError"]["status"]
            return status in FINISHED and status

        return wait_until(finished, 300)

    def switch_sensor(self, name, on):
        selector = f'sensorSelector: {{{_REPOSITORY}, sensorName: "{name}"}}'
        if on:
            self.ask(f"mutation {{ startSensor({selector}) {{ __typename }} }}")
        else:
            known = self.ask(f"{{ sensorOrError({selector}) {{ ... on Sensor {{ id }} }} }}")["sensorOrError"]["id"]
            self.ask(f'mutation {{ stopSensor(id: "{known}") {{ __typename }} }}')

    def addresses(self):
        """Every address that the UI's processes listen on or are connected to."""
        found = set()
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                found |= {end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end}
        return found


def serving(study, command=COMMAND):
    return started([*command, "ui", *study.options], cwd=study.path.parent)


@contextmanager
def started(command, **options):
    port = free_port()
    with running([*command, "--port", port], **options) as process:
        ui = Ui(f"http://127.0.0.1:{port}", psutil.Process(process.pid))
        wait_until(lambda: process.poll() is not None or ui.assets())
        assert process.poll() is None
        yield ui


@contextmanager
def browser_page():
    """A page that can reach only loopback, and the list of other addresses that it asked for."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=quiet) as browser:
        page, outside = browser.new_page(viewport={"width": 1600, "height": 1000}), []
        page.set_default_timeout(90_000)

        def refuse(route):
            outside.append(route.request.url)
            route.abort()

        page.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
        yield page, outside
