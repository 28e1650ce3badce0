"""The graph as Dagster sees it."""

import os
import subprocess
import sys

import dagster as dg
import polars as pl
import pytest

from enhancer_assets.assets.contact_hubs import hub_enhancers
from enhancer_assets.assets.declaration import DECLARED
from enhancer_assets.assets.settings import HubSettings
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.jobs import definitions
from enhancer_assets.runtime.planner import Planner


def test_an_asset_is_dagsters_own_and_can_be_called():
    network = pl.DataFrame({"enhancer1": "a", "enhancer2": ["b", "c"], "kind": "1v1", "probability": 1.0})
    nodes = pl.DataFrame({"enhancer_id": list("abc"), "kind": "distal", "element": list("abc")})
    assert isinstance(hub_enhancers, dg.AssetsDefinition)
    assert hub_enhancers(network, nodes, hubs=HubSettings(0.3)).select("enhancer_id", "degree").rows() == [("a", 2)]


def test_a_resource_has_one_type_in_every_asset():
    kinds = {item for declared in DECLARED.values() for item in declared.resources.items()}
    assert len(kinds) == len(dict(kinds)) > 40


def test_no_resource_hides_anothers_share_of_a_fingerprint(small):
    planner = Planner(small.open())
    for task in planner.graph.tasks:
        kinds, scope = planner.graph.declared[task.asset].resources.values(), planner.scope(task.partition)
        names = [name for kind in kinds for name in kind.made_from(scope)]
        assert len(names) == len(set(names)), task


def test_lineage_reaches_from_a_result_to_exactly_what_is_behind_it(small):
    graph = definitions(small.open()).resolve_asset_graph()
    upstream = dg.AssetSelection.assets("mvm_predictions").upstream()
    assert {key.path[-1] for key in upstream.resolve(graph)} == {
        *("mvm_predictions", "contact_model", "training_data", "negatives", "enhancer_pairs"),
        *("contacts", "enhancers", "enhancer_sequences"),
    }
    sources = {key.path[-1] for key in upstream.upstream_source_assets().resolve(graph)}
    assert sources == {"cell_line_loops", "contacts_enhancers", "genome", "genome_fasta", "study"}
    assert all(node.description for node in graph.asset_nodes)

    def read_by(child, parent):
        found = graph.get_parent_partition_keys_for_child("SimB", dg.AssetKey(parent), dg.AssetKey(child))
        return list(found.partitions_subset.get_partition_keys())

    assert read_by("contact_model", "negatives") == ["SimB|matched"]
    assert read_by("contacts", ["files", "cell_line_loops"]) == ["SimB"]
    assert graph.get(dg.AssetKey(["files", "cell_line_loops"])).metadata["SimB"] == "SimB.loops.bedpe"


def test_materializing_all_starts_no_scan_or_comparison_until_one_is_asked_for(small, in_process):
    def on_request():
        keys = definitions(small.open()).resolve_asset_graph().materializable_asset_keys
        assert dg.AssetKey("hub_enhancers") in keys
        return {key.path[0] for key in keys} & {"genome_scan", "heldout_predictions", "model_comparison"}

    assert not on_request()
    small.build(["genome_scan"])
    assert on_request() == {"genome_scan"}


def test_the_jobs_and_the_schedule_follow_the_study(small):
    small.append('\n[refresh]\ncron = "5 4 * * *"\n')
    found = definitions(small.open())
    assert found.resolve_schedule_def("scheduled_refresh").cron_schedule == "5 4 * * *"
    assert found.resolve_job_def("one_cell_line").partitions_def.get_partition_keys() == ["SimA", "SimB"]
    assert {job.name for job in found.jobs} == {"refresh", "one_cell_line", "one_tissue", "comparison", "scan_genome"}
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
