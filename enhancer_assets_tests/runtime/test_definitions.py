"""The graph as Dagster sees it."""

import os
import subprocess
import sys

import dagster as dg
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.runtime.jobs import definitions


def test_lineage_reaches_from_a_result_to_exactly_the_files_behind_it(small):
    graph = definitions(small.open()).resolve_asset_graph()
    upstream = dg.AssetSelection.assets("hub_enhancers").upstream()
    assert {key.path[-1] for key in upstream.resolve(graph)} == {
        *("hub_enhancers", "mvm_predictions", "contact_model", "negatives", "enhancer_pairs"),
        *("contacts", "enhancers", "enhancer_sequences"),
    }
    files = {key.path[-1] for key in upstream.upstream_source_assets().resolve(graph)}
    assert files == {"SimA_loops_bedpe", "SimB_loops_bedpe", "enhancers_bed", "genome_fa"}
    assert all(node.description for node in graph.asset_nodes)


def test_the_jobs_and_the_schedule_follow_the_study(small):
    small.append('\n[refresh]\ncron = "5 4 * * *"\n')
    found = definitions(small.open())
    assert found.resolve_schedule_def("scheduled_refresh").cron_schedule == "5 4 * * *"
    assert found.resolve_job_def("one_cell_line").partitions_def.get_partition_keys() == ["SimA", "SimB"]
    assert {job.name for job in found.jobs} == {"refresh", "one_cell_line", "one_tissue", "comparison"}
    small.edit("5 4", "99 4")
    with pytest.raises(InputError, match=r"refresh\.cron"):
        definitions(small.open())


def test_an_unreadable_study_is_a_load_error_that_names_the_key(small):
    small.edit("traits =", "trait =")
    loading = [sys.executable, "-c", "import enhancer_assets.definitions"]
    done = subprocess.run(
        loading, env=os.environ | {"ENHANCER_ASSETS_STUDY": str(small.path)}, capture_output=True, text=True
    )
    assert done.returncode and "tissues.sim_heart: unknown key `trait`" in done.stderr
