"""Stores what a release writes for a very small simulated study, for `test_old_results.py` to open.

    python -m enhancer_assets_tests.releases.make_archive CHECKOUT_OF_THE_RELEASE VERSION

The archive, `<VERSION>.tar.xz` beside this file, holds:

    results/        the results folder, without its report, run history, cache and catalog
    tables.json     each table's columns and rows, as its Parquet files hold them
    models/         one model of each kind
    predictions/    what the release's `score` gave with each of them

Only the release's command and its simulator are used, so its modules may be laid out in any way.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from enhancer_assets_tests.releases.archives import FOLDER, describe

CELL_LINE, TISSUE = "SimA", "sim_heart"
SIMULATE = """
from pathlib import Path
from enhancer_assets.simulate.study import simulate
from enhancer_assets.simulate.world import Size
size = Size(chromosomes=3, chromosome_length=2_000_000, enhancers=180, cell_lines=1, single_pairs=120, genes=90,
            elements=45, loci=8)
simulate(Path("."), size, seed=1)
"""
NETWORK = "{ filters = 4, units = 2, dense = 4, epochs = 2 }"
# The first model of each section builds the whole results folder.
MODELS = {
    "contacts": {
        "multi_instance": "{ kernels = 4, hidden = 4, epochs = 2 }",
        "encontact": NETWORK,
        "speid": NETWORK,
        "kmer_svm": "{ k = 3 }",
        "kmer_lr": "{ k = 3 }",
        "kmer_rf": "{ k = 3, trees = 3 }",
    },
    f"tissues.{TISSUE}": {"multiscale": "{ trees = 4 }", "svm": "{ c = 1, gamma = 0.01, positive_weight = 8 }"},
}
NOT_KEPT = ("cache", "catalog.duckdb", "checkpoints", "dagster", "figures", "report.*", "igv_session*")
SCORED = 40


@dataclass(frozen=True)
class Release:
    checkout: Path
    inputs: Path

    def python(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.checkout), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=self.inputs, env=environment, stdout=subprocess.PIPE, check=True).stdout

    def command(self, *arguments):
        return self.python("-m", "enhancer_assets", *arguments, "--study", "study.toml", "--results", "results")

    def query(self, sql):
        return pl.read_csv(io.BytesIO(self.command("query", sql)), separator="\t")


def small_study(simulated):
    """The simulated study file, with quick models, and without the tracks that would fill the archive."""
    simulated = re.sub(r"(?m)^(dnase\.SimType([5-9]|1\d) =|tracks\.DNase = .heart).*\n", "", simulated)
    for section, models in MODELS.items():
        settings = "".join(f"{name} = {values}\n" for name, values in models.items())
        simulated = simulated.replace(f"[{section}]\n", f"[{section}]\nfolds = 2\n{settings}")
    return simulated


def describe_tables(results):
    described = {}
    for path in sorted((results / "tables").iterdir()):
        files = sorted(path.rglob("*.parquet")) if path.is_dir() else [path]
        described[path.stem] = describe(pl.concat(map(pl.read_parquet, files), how="diagonal"))
    return described


def write_things_to_score(release):
    """Windows of the study's own, so that a test finds their features in its tables."""
    ends = ", ".join(f'{end}.chrom, {end}.start, {end}."end"' for end in "ab")
    pairs = release.query(
        f"select enhancer1, enhancer2, {ends} from enhancer_pairs join enhancers a on a.enhancer_id = enhancer1 "
        f"join enhancers b on b.enhancer_id = enhancer2 order by md5(enhancer1 || enhancer2) limit {SCORED}"
    )
    pairs[:, 2:].write_csv(release.inputs / "pairs.bedpe", separator="\t", include_header=False)
    regions = release.query(
        "select chrom, start, \"end\" from tissue_regions where status in ('positive', 'negative') "
        f"order by md5(chrom || start) limit {SCORED}"
    )
    regions.write_csv(release.inputs / "regions.bed", separator="\t", include_header=False)
    return pairs[:, :2], regions


def store_models(release, study, kept):
    pairs, regions = write_things_to_score(release)
    scoring = (
        (pairs, f"contact_model/{CELL_LINE}.*", ("pairs", "pairs.bedpe", "--cell-line", CELL_LINE)),
        (regions, f"tissue_model/{TISSUE}.*", ("regions", "regions.bed", "--tissue", TISSUE)),
    )
    for folder in ("models", "predictions"):
        (kept / folder).mkdir()
    for (section, models), (scored, pattern, arguments) in zip(MODELS.items(), scoring, strict=True):
        for name in models:
            chosen = study.replace(f"[{section}]\n", f'[{section}]\nmodel = "{name}"\n')
            (release.inputs / "study.toml").write_text(chosen)
            printed = pl.read_csv(io.BytesIO(release.command("score", *arguments)), separator="\t")
            scored.with_columns(printed["probability"]).write_csv(kept / "predictions" / f"{name}.csv")
            (model,) = (release.inputs / "results" / "models").glob(pattern)
            shutil.copy(model, kept / "models" / f"{name}{model.suffix}")


def pack(kept, archive):
    """With no owner, time or path of the machine that made it."""
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for path in sorted(path for path in kept.rglob("*") if path.is_file()):
            content = path.read_bytes()
            if str(kept.parent).encode() in content:
                raise SystemExit(f"{path.relative_to(kept)} names the folder that it was built in.")
            entry = tarfile.TarInfo(path.relative_to(kept).as_posix())
            entry.size = len(content)
            packed.addfile(entry, io.BytesIO(content))


def main(checkout, version):
    with tempfile.TemporaryDirectory() as temporary:
        inputs, kept = Path(temporary, "inputs"), Path(temporary, "kept")
        inputs.mkdir()
        release = Release(Path(checkout).resolve(), inputs)
        release.python("-c", SIMULATE)
        study = small_study((inputs / "study.toml").read_text())
        (inputs / "study.toml").write_text(study)
        release.command("run")
        shutil.copytree(inputs / "results", kept / "results", ignore=shutil.ignore_patterns(*NOT_KEPT))
        manifest = kept / "results" / "manifest.json"
        manifest.write_text(manifest.read_text().replace(str(inputs.resolve()), "/study"))
        (kept / "tables.json").write_text(json.dumps(describe_tables(kept / "results"), indent=1))
        store_models(release, study, kept)
        pack(kept, FOLDER / f"{version}.tar.xz")


if __name__ == "__main__":
    main(*sys.argv[1:])
