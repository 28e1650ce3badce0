"""The `enhancer-assets` command. Each subcommand imports what it needs, so that `--help` is instant."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enhancer_assets.errors import InputError, causes
from enhancer_assets.runtime.interrupts import plain_interrupts

if TYPE_CHECKING:
    import polars as pl

    from enhancer_assets.runtime.project import Project

_FILE = click.Path(dir_okay=False, path_type=Path)
_ASSEMBLY = click.option("--assembly", help="The file's assembly, if it is not the study's.")
_RESULTS = "enhancer_assets.results"  # the key under which a command notes its folder
_INTERRUPTED = 130  # as shells report Ctrl-C


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with plain_interrupts():
                return super().invoke(context)
        except KeyboardInterrupt:
            _say("Interrupted. Finished results are intact; run again to resume.")
            context.exit(_INTERRUPTED)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            from enhancer_assets.runtime.full_disk import explain_full_disk

            if line := explain_full_disk(map(str, causes(error)), context.meta.get(_RESULTS)):
                raise click.ClickException(line) from None
            if isinstance(error, OSError):
                raise click.ClickException(f"{error}. Finished results are intact; mend that, and run again.") from None
            raise


def _study_options(command: Callable[..., Any]) -> Callable[..., Any]:
    study = click.option("--study", type=_FILE, help="The study file. [default: the simulated demo]")
    results = click.option(
        "--results",
        type=click.Path(file_okay=False, path_type=Path),
        help="The results folder. [default: results/<study name>]",
    )
    return study(results(command))


def _project(study: Path | None, results: Path | None, adopt: bool = False) -> "Project":
    from enhancer_assets.runtime.project import Project

    noted = click.get_current_context().meta
    noted[_RESULTS] = (results or Path("results")).resolve()
    project = Project.open(study, results, adopt)
    noted[_RESULTS] = project.root
    return project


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
@click.option("--adopt", is_flag=True, help="Take over a folder that holds another study's results, and replace them.")
def run(
    study: Path | None, results: Path | None, select: tuple[str, ...], comparison: bool, refresh: bool, adopt: bool
) -> None:
    """Build what is missing or stale, and summarise the results."""
    from enhancer_assets.runtime import settled

    request = repr((select, comparison))
    if not (refresh or adopt) and (unchanged := settled.summary_of(study, results, request)):
        click.echo(unchanged)
        return
    from enhancer_assets.runtime import summary
    from enhancer_assets.runtime.build import build

    project = _project(study, results, adopt)
    tasks = project.graph.select(select, comparison)
    click.echo("\n".join(summary.of_run(project, tasks, build(project, tasks, _say, refresh))))
    settled.add_summary(project.folder, request, "\n".join(summary.of_run(project, tasks, [])))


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
    from enhancer_assets.runtime.new_study import write_study

    study = study or Path("study.toml")
    folder = write_study(study, assembly, files, results)
    command = shlex.join(["enhancer-assets", "run", "--study", str(study), *["--results", str(folder)] * bool(results)])
    click.echo(f"Wrote {study}, whose results will go to {folder}. Check its assembly and three files, then: {command}")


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
    from enhancer_assets.runtime.celery_queue import serve_as_worker

    serve_as_worker(_project(study, results))


@main.command()
@click.argument("sql")
@_study_options
def query(sql: str, study: Path | None, results: Path | None) -> None:
    """Run SQL over all results. Prints a table, or TSV when piped."""
    import duckdb

    from enhancer_assets.runtime import freshness
    from enhancer_assets.storage import catalog, ownership
    from enhancer_assets.storage.folder import ResultsFolder
    from enhancer_assets.study import DEMO, load_study, results_path

    if study:
        loaded = load_study(study)
        folder = ResultsFolder(results or results_path(loaded.name))
        ownership.refuse_another_study(folder, ownership.Claimant(loaded.name, study.resolve(), loaded.sources))
    else:
        folder = ResultsFolder(results or results_path(DEMO))
    connection = catalog.connect(folder)
    for warning in freshness.warnings_for(folder, study and study.resolve()):
        _say(f"Warning: {warning}")
    try:
        if (found := connection.sql(sql)) is not None:
            found.show(max_rows=60) if sys.stdout.isatty() else _print_tsv(found.pl())
    except duckdb.Error as error:
        if isinstance(error, duckdb.IOException):
            raise InputError(str(error)) from None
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
