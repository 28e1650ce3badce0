"""The manual's commands are run, and its references are checked against the code."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import polars as pl
import pytest
from pydantic import BaseModel

from enhancer_assets import study
from enhancer_assets.cli import main
from enhancer_assets_tests.studies import REPOSITORY, cli

PAGES = {path.name: path.read_text() for path in (REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md"))}
ENDLESS = ("ui", "worker")  # these have tests of their own


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["enhancer-assets"]]


def run_all(page, folder):
    return [cli(*words, cwd=folder).stdout for words in commands(page) if words[0] not in ENDLESS]


@pytest.mark.parametrize("words", [words for page in sorted(PAGES) for words in commands(page) if words[0] in ENDLESS])
def test_an_endless_command_takes_the_documented_options(words):
    assert (
        main.commands[words[0]].make_context(words[0], words[1:]).params["results" if "--results" in words else "port"]
    )


def test_a_newcomer_gets_from_init_to_results(small_inputs, tmp_path):
    for theirs, ours in {
        "loops.bedpe": "SimA.loops.bedpe",
        "enhancers.bed": "enhancers.bed",
        "genome.fa": "genome.fa",
    }.items():
        shutil.copy(small_inputs / ours, tmp_path / theirs)
    _, checked, built = run_all("your-data.md", tmp_path)
    assert "No errors" in checked and " hubs" in built and "Add cell_lines.<name>.tracks" in built
    assert all("Nothing to rebuild" in printed for printed in run_all("operating.md", tmp_path))


def test_the_commands_on_the_demo_print_tables(demo, monkeypatch):
    monkeypatch.chdir(folder := demo.root.parents[1])
    (folder / "pairs.bedpe").write_text("chr1\t50000\t51000\tchr1\t90000\t91000\n")
    (folder / "regions.bed").write_text("chr1\t50000\t51000\n")
    targets, *scored = run_all("results.md", folder)
    assert len(targets.splitlines()) == 6 and len(set(scored)) == 3 and all("probability" in table for table in scored)
    assert "Nothing to rebuild" in run_all("README.md", folder)[0]
    exec(blocks("results.md", "python")[0], names := {})
    assert names["hubs"].equals(demo["hub_enhancers"].filter(cell_line="SimA"))


def test_a_users_own_asset_builds_on_what_run_built(demo, tmp_path):
    shutil.copytree(demo.root, tmp_path / "results/demo")
    (tmp_path / "my_assets.py").write_text(blocks("your-assets.md", "python")[0])
    materialize = shlex.split(blocks("your-assets.md", "sh")[0].splitlines()[0])
    subprocess.run([sys.executable, "-m", *materialize], cwd=tmp_path, check=True)
    assert "Nothing to rebuild" in cli("run", cwd=tmp_path).stdout
    found = pl.read_csv(run_all("your-assets.md", tmp_path)[0].encode(), separator="\t")
    shared = demo["hub_enhancers"].filter(pl.col("element").is_duplicated())
    assert found.height and sorted(found["element"]) == sorted(set(shared["element"]))


@pytest.mark.parametrize("page", ["tables", "columns"])
def test_a_generated_page_is_current(page):
    lines = runpy.run_path(REPOSITORY / f"docs/make_{page}.py")["lines"]()
    assert PAGES[f"{page}.md"] == "\n".join(lines) + "\n", "make docs"


def test_every_study_key_is_documented():
    sections = [
        kind
        for module in (study.analyses, study.model_settings, study.sources)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    ]
    keys = {
        name
        for kind in sections
        if kind is not study.Recipe
        for name, field in kind.model_fields.items()
        if not field.exclude
    }
    assert not [key for key in keys if not re.search(rf"`\[?{key}[`\].]", PAGES["study-file.md"])]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = REPOSITORY / ("" if page == "README.md" else "docs") / (target or page)
        assert path.exists()
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                for title in re.findall(r"(?m)^#+ (.*)", path.read_text())
            ]
