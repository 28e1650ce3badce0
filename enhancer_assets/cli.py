"""The `enhancer-assets` command. Each subcommand imports what it needs, so that `--help` is instant."""

import errno
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enhancer_assets.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from enhancer_assets.runtime.project import Project

_FILE = click.Path(dir_okay=False, path_type=Path)
_ASSEMBLY = click.option("--assembly", help="The file's assembly, if it is not the study's.")


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(f"{error}. Finished results are intact; mend that, and run again.") from None


def _study_options(command: Callable[..., Any]) -> Callable[..., Any]:
    study = click.option("--study", type=_FILE, help="The study file. [default: the simulated demo]")
    results = click.option(
        "--results",
        type=click.Path(file_okay=False, path_type=Path),
        help="The results folder. [default: results/<study name>]",
    )
    return study(results(command))


def _project(study: Path | None, results: Path | None) -> "Project":
    from enhancer_assets.runtime.project import Project

    return Project.open(study, results)


def _say(line: str) -> None:
    click.echo(line, err=True)


def _print_tsv(table: "pl.DataFrame") -> None:
    from enhancer_assets.formats.tsv import as_tsv

    click.echo(as_tsv(table), nl=False)


@click.group(cls=_Commands)
@click.version_option(package_name="enhancer-assets")
def main() -> None:
    """Enhancer contacts, hub enhancers, tissue enhancers, and the variants and genes behind a trait."""


@main.command()
@_study_options
@click.option("--select", multiple=True, metavar="ASSET", help="Only this asset and its upstream. May be repeated.")
@click.option("--all", "comparison", is_flag=True, help="Add the comparison of all contact models.")
@click.option("--refresh", is_flag=True, help="Ask servers whether remote inputs have changed.")
def run(study: Path | None, results: Path | None, select: tuple[str, ...], comparison: bool, refresh: bool) -> None:
    """Build what is missing or stale, and summarise the results."""
    from enhancer_assets.runtime import summary
    from enhancer_assets.runtime.build import build

    project = _project(study, results)
    tasks = project.graph.select(select, comparison)
    click.echo("\n".join(summary.of_run(project, tasks, build(project, tasks, _say, refresh))))


@main.command()
@_study_options
def check(study: Path | None, results: Path | None) -> None:
    """Read every input and report all problems, without training."""
    from enhancer_assets.runtime import summary

    lines, findings = summary.check(_project(study, results))
    click.echo("\n".join(lines))
    findings.raise_errors()
    click.echo("No errors.")


@main.command()
@_study_options
@click.option("--loops", type=_FILE, default="loops.bedpe", help="Your loop file.")
@click.option("--enhancers", type=_FILE, default="enhancers.bed", help="Your enhancers, as BED.")
@click.option("--fasta", type=_FILE, default="genome.fa", help="The genome's sequence.")
@click.option("--assembly", default="hg38", show_default=True, help="The assembly that those files are on.")
def init(study: Path | None, results: Path | None, assembly: str, **files: Path) -> None:
    """Write a commented study file to start from (study.toml, or the one that --study names)."""
    study = study or Path("study.toml")
    if study.exists():
        raise InputError(f"{study} exists, and is left as it is. Name another with --study.")
    text = Path(__file__).with_name("runtime").joinpath("study_template.toml").read_text(encoding="utf-8")
    values = {name: path if path.is_absolute() else os.path.relpath(path, study.parent) for name, path in files.items()}
    for name, value in (values | {"assembly": assembly, "study": study.name}).items():
        text = text.replace(f"@{name.upper()}@", json.dumps(str(value), ensure_ascii=False))
    study.parent.mkdir(parents=True, exist_ok=True)
    study.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {study}. Check its assembly and three files, then: enhancer-assets run --study {study}")


@main.command()
@_study_options
@click.option("--port", default=3000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The UI has no login: widen this with care.")
def ui(study: Path | None, results: Path | None, port: int, host: str) -> None:
    """Open Dagster's UI and daemon on the same results and run history."""
    from enhancer_assets.runtime.ui import serve

    serve(_project(study, results), host, port)


@main.command()
@_study_options
def worker(study: Path | None, results: Path | None) -> None:
    """Serve as one Celery worker for a study that has execution.broker."""
    from enhancer_assets.runtime.cores import thread_limits
    from enhancer_assets.study import load_study

    if study:
        os.environ.update(thread_limits(load_study(study)))  # before any library reads them
    from enhancer_assets.runtime.executors import serve_as_worker

    serve_as_worker(_project(study, results))


@main.command()
@click.argument("sql")
@_study_options
def query(sql: str, study: Path | None, results: Path | None) -> None:
    """Run SQL over all results. Prints a table, or TSV when piped."""
    import duckdb

    from enhancer_assets.storage import catalog
    from enhancer_assets.storage.folder import ResultsFolder
    from enhancer_assets.study import DEMO, load_study, results_path

    folder = ResultsFolder(results or results_path(load_study(study).name if study else DEMO))
    connection = catalog.connect(folder)
    for warning in catalog.warnings_for(folder):
        _say(f"Warning: {warning}")
    try:
        if (found := connection.sql(sql)) is not None:
            found.show(max_rows=60) if sys.stdout.isatty() else _print_tsv(found.pl())
    except duckdb.Error as error:
        raise InputError(f'{error}\n`enhancer-assets query "show tables"` lists what has been built.') from None


@main.group()
def score() -> None:
    """Score your own pairs or regions. TSV goes to stdout, in the input's order."""


@score.command()
@click.argument("file", type=_FILE)
@_study_options
@click.option("--cell-line", required=True, help="The cell line whose tracks, and model, are used.")
@click.option("--model-from", metavar="CELL_LINE", help="Use the model of this other cell line.")
@_ASSEMBLY
def pairs(
    file: Path, study: Path | None, results: Path | None, cell_line: str, model_from: str | None, assembly: str | None
) -> None:
    """Score a BEDPE, with 2 kb windows on its anchors."""
    from enhancer_assets.runtime.scoring import score_pairs

    _print_tsv(score_pairs(_project(study, results), file, cell_line, model_from or cell_line, assembly, _say))


@score.command()
@click.argument("file", type=_FILE)
@_study_options
@click.option("--tissue", required=True, help="The tissue whose model is used.")
@_ASSEMBLY
def regions(file: Path, study: Path | None, results: Path | None, tissue: str, assembly: str | None) -> None:
    """Score a BED, a VCF or a list of rsIDs."""
    from enhancer_assets.runtime.scoring import score_regions

    _print_tsv(score_regions(_project(study, results), file, tissue, assembly, _say))
