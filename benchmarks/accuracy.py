"""The default models against their references, each difference with a paired bootstrap interval.

The real studies are found through ENHANCER_ASSETS_REFERENCE.
"""

from dataclasses import replace

import click
import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.common import WORK, built, examples_of, reference_study, show
from enhancer_assets import stats
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.contacts.windows import OWN_SCALE
from enhancer_assets.runtime.build import build
from enhancer_assets.runtime.project import Project
from enhancer_assets.simulate.study import TISSUE, simulate
from enhancer_assets.simulate.world import Size
from enhancer_assets.study import CONTROLS, Recipe

FIGURES = ["auroc", "auroc_low", "auroc_high", "gain", "gain_low", "gain_high"]
PAPER_MODELS = ["encontact", "speid", "kmer_svm", "kmer_lr", "kmer_rf"]


def tables(project, asset, *partitions):
    return pl.concat(project.records.load(f"{asset}/{partition}") for partition in partitions)


def candidates():
    for study in ("genome", "chr20"):
        project = built(reference_study(study), "validation_accuracy")
        found = tables(project, "validation_accuracy", *project.study.cell_lines).filter(
            pl.col("model").is_in(["multi_instance", "activity"])
        )
        show(found.select("cell_line", "model", "positives", "auprc", *FIGURES))
        within = [f"within_{name}" for name in ("auprc", *FIGURES)]
        show(found.select("cell_line", "model", "loops", "best_is_true", *within))


def hubs():
    """With K562's DNase peaks as the enhancers."""
    study = reference_study("genome")
    data, text = study.parent.parent / "data", study.read_text()
    text = text.replace("enhancers/fantom5_permissive_enhancers.hg19.bed.gz", "peaks/K562.DNase.hg19.narrowPeak.gz")
    WORK.mkdir(parents=True, exist_ok=True)
    (study := WORK / "peaks_as_enhancers.toml").write_text(text.replace("../data", str(data)))
    project = Project.open(study, WORK / study.stem)
    build(project, project.graph.select(["hub_enhancers"], cell_line="K562"), lambda line: None, report=False)
    nodes, found = project.records.load("network_nodes"), tables(project, "hub_enhancers", "K562")
    show(nodes.group_by("kind").agg(enhancers=pl.len(), elements=pl.col("element").n_unique()))
    show(found.join(nodes, on="enhancer_id").group_by("kind").agg(hubs=pl.len(), least=pl.col("degree").min()))


def single_pairs():
    """Against boosted trees on each track's 2 kb signal. The model was designed on the even chromosomes."""
    project, rows = built(reference_study("genome"), "contact_heldout"), []
    for cell_line in project.study.cell_lines:
        examples = examples_of(project, cell_line)
        index, signal, parts = examples.windows.index, examples.windows.means[:, :, OWN_SCALE], []

        def features(keys, index=index, signal=signal):
            return np.sort([signal[end] for end in index.ends(keys)], axis=0).transpose(1, 0, 2).reshape(len(keys), -1)

        for _, training, tested in evaluation.splits(examples, "chromosome", project.study.contacts.folds, 0):
            trees = HistGradientBoostingClassifier(max_iter=150, learning_rate=0.04, max_depth=4, random_state=0)
            trees.fit(features(training.keys), training.label)
            parts.append(trees.decision_function(features(examples.keys[tested])))
        own = (
            tables(project, "contact_heldout", cell_line)
            .filter(model="multi_instance")
            .with_columns(trees=np.concatenate(parts))
        )
        is_even = pl.col("enhancer1").str.contains(r"^chr\d*[02468]:")
        for chromosomes, pairs in (("all", own), ("odd and X", own.filter(~is_even))):
            label, reference = pairs["label"].to_numpy(), pairs["trees"].to_numpy()
            figures = stats.accuracy(
                label, pairs["probability"].to_numpy(), evaluation.neighbourhoods(index, pairs), reference
            )
            rows.append(
                {"cell_line": cell_line, "chromosomes": chromosomes, "trees": stats.auroc(label, reference)}
                | {name: figures[name] for name in FIGURES}
            )
    show(rows)


def _examples(project, cell_line, scheme, seed):
    examples = examples_of(project, cell_line)
    pairs, loops = (tables(project, name, cell_line) for name in ("enhancer_pairs", "contacts"))
    negatives = sample_negatives(
        examples.windows.index.table, pairs, scheme, stats.generator(seed, "negatives", scheme)
    )
    return chosen_model.examples_of(examples.windows, loops, pairs, negatives)


def controls():
    project, rows = built(reference_study("genome"), "negatives", "enhancer_signal"), []
    for cell_line in project.study.cell_lines:
        for scheme in ("random_contacts", "matched"):
            examples = _examples(project, cell_line, scheme, 0)
            for split in ("chromosome", "random"):
                found = evaluation.held_out(
                    examples,
                    list(map(Recipe.of_control, CONTROLS)),
                    split,
                    project.study.contacts.folds,
                    Fitting("", 0),
                )
                aurocs = {
                    model: stats.auroc(part["label"], part["probability"])
                    for (model,), part in found.group_by("model", maintain_order=True)
                }
                rows.append({"cell_line": cell_line, "scheme": scheme, "split": split} | aurocs)
    show(rows)


def sequence_only():
    """The mean over both cell lines and three seeds; the interval resamples the same 1 Mb stretches in all six."""
    project, runs = built(reference_study("chr20"), "negatives", "enhancer_sequences", "enhancer_signal"), []
    contacts = project.study.contacts.model_copy(update={"inputs": ("sequence",)})
    recipes = [contacts.recipe_for(name) for name in ["multi_instance", *PAPER_MODELS, "distance", "density"]]
    for cell_line in project.study.cell_lines:
        for seed in range(3):
            examples = _examples(project, cell_line, "matched", seed)
            found = evaluation.held_out(examples, recipes, "chromosome", contacts.folds, Fitting("", seed))
            by_model = found.partition_by("model", as_dict=True)
            stretch = evaluation.neighbourhoods(examples.windows.index, by_model["density",]) % 1000
            runs.append((stretch, [stats.Ranking(part["label"], part["probability"]) for part in by_model.values()]))

    def mean_aurocs(weight):
        return np.nanmean(
            [[ranking.areas(weight[stretch])[0] for ranking in rankings] for stretch, rankings in runs], axis=0
        )

    seen, rng = np.unique(np.concatenate([stretch for stretch, _ in runs])), np.random.default_rng(0)
    draws = np.array([mean_aurocs(np.bincount(rng.choice(seen, len(seen)), minlength=1000)) for _ in range(1000)])
    low, high = np.quantile(draws[:, :1] - draws, [0.025, 0.975], axis=0)
    aurocs = mean_aurocs(np.ones(1000))
    show(
        {
            "model": [recipe.model for recipe in recipes],
            "auroc": aurocs,
            "multi_instance gains": aurocs[0] - aurocs,
            "low": low,
            "high": high,
        }
    )


def heart():
    project = built(reference_study("heart"), "tissue_accuracy", "window_fold_accuracy")
    show(
        tables(project, "tissue_accuracy", "heart").select(
            "against", "model", *FIGURES, "positive_accuracy", "negative_accuracy"
        )
    )
    show(
        tables(project, "window_fold_accuracy", "heart").select(
            "model", *FIGURES, "positive_accuracy", "negative_accuracy"
        )
    )


def other_tissues():
    """Tissues with one track, fetal DNase, and no other tissue's."""
    data = reference_study("heart").parent.parent / "data"
    tracks = {"forebrain": "expression/fBrain*", "limb": "expression/fMuscle*", "heart": "heart/fHeart-DS16621*"}
    text = f'[genome]\nassembly = "hg19"\nchrom_sizes = "{data}/genome/hg19.chrom.sizes"\n'
    text += f'genes = "{data}/genome/gencode_v10_genes.gtf.gz"\nno_background = "{data}/genome/hg19_gap.txt"\n'
    for tissue, pattern in tracks.items():
        text += f'[tissues.{tissue}]\nvalidated = "{data}/enhancers/vista_2015.fa.gz"\n'
        text += f'tracks.DNase = "{next(data.glob(pattern))}"\n'
    WORK.mkdir(parents=True, exist_ok=True)
    (study := WORK / "one_track.toml").write_text(text)
    found = tables(built(study, "tissue_accuracy"), "tissue_accuracy", *tracks)
    show(found.filter(pl.col("against") != "other_tissue").select("tissue", "against", "model", *FIGURES))


def targets():
    """On a simulation with another seed than the demo's, and twice its loci."""
    folder = WORK / "targets_inputs"
    study = simulate(folder, replace(Size(), cell_lines=1, loci=180), seed=7).rename(folder / "targets.toml")
    project = built(study, "variant_targets", "snp_genes")
    truth = pl.read_csv(folder / "truth" / "causal.tsv", separator="\t")
    first = truth.join(tables(project, "variant_targets", TISSUE).filter(rank=1), on="seed", suffix="_ranked")
    nearest = tables(project, "snp_genes", TISSUE).select("snp", nearest="gene")
    missed, rows = (first["gene"] != first["gene_ranked"]).to_numpy(), []
    draws = np.random.default_rng(0).integers(first.height, size=(2000, first.height))
    for variant, column in (("the hit", "seed"), ("the true causal variant", "snp")):
        rival = first.join(nearest, left_on=column, right_on="snp", maintain_order="left")
        rival_missed = (rival["gene"] != rival["nearest"]).to_numpy()
        low, high = np.quantile(missed[draws].sum(axis=1) / rival_missed[draws].sum(axis=1), [0.025, 0.975])
        rows.append(
            {
                "gene nearest to": variant,
                "loci": first.height,
                "its misses": rival_missed.sum(),
                "our misses": missed.sum(),
                "ratio": missed.sum() / rival_missed.sum(),
                "low": low,
                "high": high,
            }
        )
    show(rows)


def calibration():
    """The demo's mvm probabilities against its planted contacts."""
    project = built(None, "mvm_predictions")
    folder = project.study_path.parent / "truth"
    truth = pl.concat(
        pl.read_csv(folder / f"{name}.contacts.tsv", separator="\t").with_columns(cell_line=pl.lit(name), real=1)
        for name in project.study.cell_lines
    )
    found = tables(project, "mvm_predictions", *project.study.cell_lines).join(
        truth, on=["cell_line", "enhancer1", "enhancer2"], how="left"
    )
    binned = found.group_by(tenth=(pl.col("probability") * 5).floor().clip(0, 4) / 5)
    show(
        binned.agg(pairs=pl.len(), stated=pl.col("probability").mean(), real=pl.col("real").fill_null(0).mean())
        .sort("tenth")
        .rename({"tenth": "from"})
    )
    print(f"Loops of mvm candidates alone that sum to under 0.5: {(loop_sums(project) < 0.5).mean():.1%}")


def loop_sums(project):
    """The summed probability of each loop that holds no 1v1 pair."""
    index, sums = EnhancerIndex(project.records.load("enhancers")), []
    for cell_line in project.study.cell_lines:
        bags, scored = index.bags(tables(project, "contacts", cell_line)), tables(project, "mvm_predictions", cell_line)
        members = pl.DataFrame({"bag": bags.bag, "key": bags.key}).join(
            scored.select("probability", key=index.keys(scored)), on="key", how="left"
        )
        by_loop = members.group_by("bag").agg(pl.col("probability").sum(), known=pl.col("probability").has_nulls())
        sums.append(by_loop.filter(~pl.col("known"))["probability"])
    return pl.concat(sums)


MEASURES = {
    function.__name__: function
    for function in (
        candidates,
        hubs,
        single_pairs,
        controls,
        sequence_only,
        heart,
        other_tissues,
        targets,
        calibration,
    )
}


@click.command(help=__doc__)
@click.argument("measures", nargs=-1, type=click.Choice(list(MEASURES)))
def main(measures):
    for name in measures or MEASURES:
        print(f"\n{name}")
        MEASURES[name]()


if __name__ == "__main__":
    main()
