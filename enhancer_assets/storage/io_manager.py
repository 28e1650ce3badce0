"""Dagster's view of the results folder."""

from pathlib import Path

import dagster as dg
import polars as pl

from enhancer_assets.storage import catalog
from enhancer_assets.storage.folder import Built, ResultsFolder

MANAGED_TAG = "enhancer_assets/part_of_build"


class ResultsIOManager(dg.ConfigurableIOManager):
    """Writes each file under a temporary name and renames it, so a crash or a reader never meets half of one."""

    root: str

    def handle_output(self, context: dg.OutputContext, built: Built) -> None:
        folder = ResultsFolder(Path(self.root))
        folder.store(built)
        # A build publishes once, at its end.
        if MANAGED_TAG not in context.step_context.run_tags:
            catalog.publish(folder)

    def load_input(self, context: dg.InputContext) -> pl.DataFrame:
        """A stored table, for `load_asset_value` and for assets that users add downstream."""
        folder, name = ResultsFolder(Path(self.root)), context.asset_key.to_user_string()
        tasks = [name]
        if context.has_asset_partitions:
            tasks = [f"{name}/{key.replace('|', '/')}" for key in sorted(context.asset_partition_keys)]
        return pl.concat(map(folder.load, tasks), how="diagonal")
