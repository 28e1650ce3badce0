"""The two sensors: one marks what an edit has put out of date, and the other rebuilds it."""

import os
from contextlib import suppress

import dagster as dg
import requests
from filelock import Timeout

from enhancer_assets.errors import InputError
from enhancer_assets.runtime import settled
from enhancer_assets.runtime.build import BUILD_LOCK, local_state
from enhancer_assets.runtime.observations import synchronise
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project

UI_VARIABLE = "ENHANCER_ASSETS_UI"  # its address, which `enhancer-assets ui` sets
REFRESH_SECONDS, MARK_SECONDS = 30, 5
_RUNNING = dg.DefaultSensorStatus.RUNNING


def _layout(project: Project) -> object:
    """All that the UI takes from the study when it loads the definitions."""
    return (
        project.graph.upstream,
        project.graph.files,
        project.study.sources,
        project.study.refresh,
        project.not_asked_for(),
    )


def _reload_ui() -> None:
    if address := os.environ.get(UI_VARIABLE):
        # The answer comes only once this very process has been replaced, so it is not waited for.
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False  # no proxy stands between the UI and its own sensor
            session.post(f"{address}/graphql", json={"query": "mutation { reloadWorkspace { __typename } }"}, timeout=1)


def sensors(project: Project, refresh: dg.JobDefinition) -> list[dg.SensorDefinition]:
    loaded, code = _layout(project), settled.code_state()

    @dg.sensor(job=refresh, minimum_interval_seconds=REFRESH_SECONDS, default_status=_RUNNING)
    def local_inputs_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes the study when its file, or a local input, has changed since it was last built."""
        state, built_from, seen = (local_state(project), project.folder.manifest().get("local_state"), context.cursor)
        context.update_cursor(state)
        if built_from is None:
            return dg.SkipReason("The study has not been built yet.")
        return dg.SkipReason("No local input has changed.") if state in (built_from, seen) else dg.RunRequest()

    @dg.sensor(minimum_interval_seconds=MARK_SECONDS, default_status=_RUNNING)
    def mark_stale_results(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Marks the results that an edit has put out of date. It builds nothing, so leave it on."""
        if (state := local_state(project) + settled.code_and_results(project.folder)) == context.cursor:
            return dg.SkipReason("Nothing has changed.")
        if settled.code_state() != code:
            _reload_ui()
            return dg.SkipReason("enhancer-assets has been upgraded, so the definitions must be reloaded.")
        try:
            with project.folder.lock(BUILD_LOCK).acquire(blocking=False):
                now = Project.at(project.study_path, project.root)
            synchronise(context.instance, Planner(now, "none"))
        except Timeout:
            return dg.SkipReason("A build is under way.")
        except InputError as error:
            return dg.SkipReason(str(error))
        context.update_cursor(state)
        if _layout(now) != loaded:
            _reload_ui()
        return dg.SkipReason("The marks are up to date.")

    return [local_inputs_changed, mark_stale_results]
