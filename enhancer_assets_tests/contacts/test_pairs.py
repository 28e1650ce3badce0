from collections import Counter
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enhancer_assets.contacts import evaluation
from enhancer_assets.contacts.multi_instance.batches import LoopBatches
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.pairs import EnhancerIndex, annotate
from enhancer_assets.errors import InputError
from enhancer_assets.genome.intervals import overlaps_any
from enhancer_assets.stats import quantile_bins
from enhancer_assets.study import SCHEMES
from enhancer_assets_tests.contacts.examples import enhancers_at, loops_of, random_examples, random_study, seeds

chrom, place = st.sampled_from(["chr1", "chr2"]), st.integers(2, 40).map(lambda n: n * 500)
anchor = st.tuples(place, st.integers(1, 8)).map(lambda a: (a[0], a[0] + a[1] * 500))


@given(
    st.lists(st.tuples(chrom, place), min_size=1, max_size=14), st.lists(st.tuples(chrom, anchor, anchor), max_size=8)
)
def test_pairs_match_brute_force(places, loops):
    enhancers, expected = enhancers_at(places), {}
    rows = list(enumerate(enhancers.select("chrom", "start", "end").rows()))
    for name, *anchors in loops:
        one, other = (
            [n for n, (c, start, end) in rows if c == name and start < stop and end > first] for first, stop in anchors
        )
        for pair in {tuple(sorted(pair)) for pair in product(one, other) if pair[0] != pair[1]}:
            expected[pair] = "1v1" if len(one) == len(other) == 1 else expected.get(pair, "mvm")
    found, ids = (annotate(enhancers, loops_of([(c, *a, c, *b) for c, a, b in loops])), enhancers["enhancer_id"])
    assert found.select("enhancer1", "enhancer2", "kind").rows() == [
        (ids[i], ids[j], kind) for (i, j), kind in sorted(expected.items())
    ]


def test_a_pair_given_by_name_is_1v1_though_a_neighbour_overlaps():
    enhancers = enhancers_at([("chr1", 5000), ("chr1", 5400), ("chr1", 50_000)])
    loop = [("chr1", 4950, 5050, "chr1", 49_950, 50_050)]
    assert annotate(enhancers, loops_of(loop))["kind"].to_list() == ["mvm", "mvm"]
    assert annotate(enhancers, loops_of(loop, named=True))["kind"].to_list() == ["1v1"]


def test_an_anchor_over_thousands_of_enhancers_is_refused():
    enhancers = enhancers_at(("chr1", 2000 + 100 * n) for n in range(3000))
    with pytest.raises(InputError, match=r"chr1:0-900000 spans 3,000 enhancers, past the limit of 1,000"):
        annotate(enhancers, loops_of([("chr1", 0, 900_000, "chr1", 0, 900_000)]))


@settings(max_examples=12)
@given(seeds, st.sampled_from(SCHEMES))
def test_negatives_are_distinct_ordered_repeatable_and_in_no_loop(seed, scheme):
    enhancers, loops = random_study(seed)
    pairs, index = annotate(enhancers, loops), EnhancerIndex(enhancers)
    negatives, again = (sample_negatives(enhancers, pairs, scheme, np.random.default_rng(seed)) for _ in range(2))
    first, second = (index.numbers(negatives[f"enhancer{end}"]) for end in "12")
    assert negatives.equals(again) and negatives.is_unique().all()
    assert 0.85 * pairs.filter(kind="1v1").height <= negatives.height <= pairs.filter(kind="1v1").height
    assert (first < second).all() and (index.chromosome[first] == index.chromosome[second]).all()
    assert not set(index.keys(negatives)) & set(index.keys(pairs))


@pytest.mark.parametrize(("scheme", "bins", "crowding"), [("random_contacts", 5, 0), ("matched", 30, 1)])
def test_negatives_never_outnumber_the_positives_of_their_stratum(scheme, bins, crowding):
    examples = random_examples(scheme=scheme, enhancers=900)
    index, keys = examples.windows.index, examples.keys
    edges = quantile_bins(index.distance(keys[examples.label == 1]), bins)
    strata = np.column_stack(
        [
            np.searchsorted(edges, index.distance(keys), "right"),
            *(crowding * index.neighbours[end] for end in index.ends(keys)),
        ]
    )
    positives, negatives = (Counter(map(tuple, strata[examples.label == label])) for label in (1, 0))
    assert negatives <= positives and negatives.total() > 0.9 * positives.total()


@settings(max_examples=10)
@given(seeds, st.sampled_from([1, 2, 5]))
def test_no_enhancer_and_no_sequence_crosses_the_chromosome_split(seed, chromosomes):
    examples = random_examples(seed, chromosomes=chromosomes, length=600_000 if chromosomes > 2 else 1_200_000)
    index, tested_rows = examples.windows.index, []
    for _, training, tested in evaluation.splits(examples, "chromosome", 3, seed):
        loops = LoopBatches(training, np.random.default_rng(0))
        seen = np.concatenate(
            [
                *index.ends(training.keys),
                np.flatnonzero(training.usable),
                *(batch.enhancers for batch in loops.over(loops.stretches)),
            ]
        )
        assert not overlaps_any(index.table[np.concatenate(index.ends(examples.keys[tested]))], index.table[seen]).any()
        tested_rows += list(tested)
    assert len(set(tested_rows)) == len(tested_rows) > 0.6 * len(examples.keys)


def test_the_random_split_hides_its_test_pairs_from_the_loops_too():
    examples = random_examples()
    for _, training, tested in evaluation.splits(examples, "random", 3, 0):
        seen = np.concatenate([training.keys, LoopBatches(training, np.random.default_rng(0)).all_pairs[0]])
        assert len(tested) and not set(seen) & set(examples.keys[tested])


def test_the_papers_hold_out_trains_on_the_named_chromosomes():
    examples = random_examples()
    ((_, training, tested),) = evaluation.splits(examples, "chromosome", 3, 0, ["1", "2", "3"])
    chrom = examples.windows.index.table["chrom"]
    assert set(chrom[examples.windows.index.ends(examples.keys[tested])[0]]) == {"chr4"}
    assert set(chrom.filter(pl.Series(training.usable))) == {"chr1", "chr2", "chr3"}
