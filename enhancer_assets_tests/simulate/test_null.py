import numpy as np
import pytest

from benchmarks.null_rates import false_positives
from enhancer_assets.simulate.study import simulate
from enhancer_assets_tests.studies import SMALL


def test_with_nothing_planted_tests_reject_at_about_their_level():
    found = false_positives(range(3))
    assert np.mean(found.pop("co-opening, empirical")) == pytest.approx(0.05, abs=0.015)
    assert np.mean(found.pop("co-opening, the paper's P")) > 0.5
    assert 0.01 < np.mean(found.pop("motif enrichment, motifs in 20 flanks or more")) < 0.07
    others = [called for name, calls in found.items() if "paper" not in name for called in calls]
    assert len(others) > 15 and np.mean(others) < 0.2


def test_a_seed_gives_the_same_files_and_the_study_names_no_truth(small_inputs, tmp_path):
    assert "truth" not in simulate(tmp_path, SMALL, seed=1).read_text()
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*") if path.suffix != ".toml"]
    assert len(written) > 30 and all(
        (tmp_path / name).read_bytes() == (small_inputs / name).read_bytes() for name in written
    )
