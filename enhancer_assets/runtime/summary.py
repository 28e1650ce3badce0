"""What `run` and `check` print."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from enhancer_assets.report.headlines import IN_SUMMARY
from enhancer_assets.report.page import describe_numbers
from enhancer_assets.runtime import freshness
from enhancer_assets.runtime.graph import StudyGraph
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.screening import Findings, read_inputs, screen
from enhancer_assets.storage.records import Task

_FILES_SHOWN = 200


def _left_out(graph: StudyGraph) -> Iterator[str]:
    by_key = defaultdict(list)
    for name, missing in graph.left_out.items():
        by_key[missing].append(name)
    for missing, names in by_key.items():
        shown = ", ".join(names[:4]) + f" and {len(names) - 4} more" * (len(names) > 4)
        yield f"Left out: {shown}. Add {missing}."
    for task in graph.tasks:
        if key := graph.lacks(task):
            yield f"Empty: {task}. Add {key}."


def of_run(project: Project, tasks: list[Task], built: list[Task]) -> Iterator[str]:
    folder = project.folder
    yield f"\nBuilt {len(built)} results." if built else "Nothing to rebuild: every result is up to date."
    if project.study.simulated:
        yield "The data is simulated."
    lines = defaultdict(list)
    for task in tasks:
        if record := project.records.get(task):
            if record.check:
                lines[tuple(task.values)].append(("ok: " if record.check[0] else "WARNING: ") + record.check[1])
            elif record.headline and task.asset in IN_SUMMARY:
                lines[tuple(task.values)].append(f"{task.asset}: {describe_numbers(record.headline)}")
    for partition, said in sorted(lines.items()):
        yield from (f"\n{' '.join(partition) or project.study.name}", *(f"  {line}" for line in said))
    yield ""
    if stale := folder.manifest().get("out_of_date"):
        yield from (f"Warning: {warning}" for warning in freshness.describe(folder, stale))
    yield from _left_out(project.graph)
    yield f"Report: {folder.root / 'report.html'}"


def check(project: Project) -> tuple[list[str], Findings]:
    """Reads every input, and works out what can be known without training."""
    planner, findings, graph = Planner(project), Findings(), project.graph
    read_inputs(planner.inputs, project.study.sources, findings)
    screen(planner, graph.tasks, findings)
    planner.folder.checksums.save()
    lines = ["Files"]
    for reading in findings.readings[:_FILES_SHOWN]:
        about = reading.summary
        counts = [] if about["kept"] is None else [f"{about['kept']:,} rows kept", f"{about['rejected']:,} rejected"]
        lines.append(
            f"  {about['source']}: {', '.join([about['format'], *counts])}"
            + f"; set aside: {about['set_aside']}" * bool(about["set_aside"])
        )
        lines += [f"    columns: {about['columns_read']}"] * bool(about["columns_read"])
        reasons = reading.rejected.group_by("reason", maintain_order=True).agg(pl.len(), pl.col("line").min())
        lines += [
            f"    {count:,} rejected, first on line {line}: {reason}" for reason, count, line in reasons.iter_rows()
        ]
    if (more := len(findings.readings) - _FILES_SHOWN) > 0:
        lines.append(f"  and {more:,} more, which `input_files` will list")
    lines += dict.fromkeys(
        f"WARNING: {reading.source.label}: {warning}" for reading in findings.readings for warning in reading.warnings
    )
    notes = dict.fromkeys(f"  {task.partition('/')[2] or task}: {note}" for task, note in findings.notes.items())
    running = ", ".join(name for name, asset in graph.declared.items() if not asset.on_request)
    return [*lines, "", "Analyses", *sorted(notes), f"Will run: {running}.", *_left_out(graph)], findings
