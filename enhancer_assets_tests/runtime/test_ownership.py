"""A results folder belongs to one study, through edits and moves, and refuses every other."""

import json
import shutil
from pathlib import Path

import pytest

from enhancer_assets import open_results
from enhancer_assets.errors import InputError
from enhancer_assets.storage import checksums
from enhancer_assets_tests.runtime.tiny import COUNT, build, command, count, refusal, write_inputs, write_study

pytestmark = pytest.mark.usefixtures("in_process", "in_empty_folder")
LIVER, BLOOD = "liver/study.toml", "blood/study.toml"
FOLDER = Path("results/study")


def forget_owner():
    """Leaves the manifest with the keys that release 0.1.0 wrote."""
    manifest = json.loads((FOLDER / "manifest.json").read_text())
    kept = {key: value for key, value in manifest.items() if key not in ("study_file", "results_folder")}
    (FOLDER / "manifest.json").write_text(json.dumps(kept))


@pytest.fixture(params=["recorded", "unrecorded", "unrecorded after --select"])
def liver(request, in_empty_folder, in_process, monkeypatch):
    """A study with 3 enhancers, built in results/study, whose manifest may not say whose it is."""
    monkeypatch.setattr(checksums, "_SETTLED_NS", -1)
    build(write_study(LIVER, 3))
    if request.param == "unrecorded":
        manifest = json.loads((FOLDER / "manifest.json").read_text())
        watched = [str(Path("liver", name).resolve()) for name in ("sizes.txt", "enhancers.bed", "loops.bedpe")]
        (FOLDER / "manifest.json").write_text(json.dumps(manifest | {"watched": watched}))
        shutil.rmtree(FOLDER / "cache")
    if request.param != "recorded":
        forget_owner()


def test_init_gives_each_study_a_folder_of_its_own():
    folders = {LIVER: "liver", BLOOD: "blood", "old/liver.toml": "liver-2", "study.toml": "study"}
    folders["demo.toml"] = "demo-2"
    for study in folders:
        command("init", "--study", study)
    for enhancers, study in enumerate(folders, 1):
        name = next(line for line in Path(study).read_text().splitlines() if line.startswith("name"))
        build(write_study(study, enhancers, name))
    for enhancers, name in enumerate(folders.values(), 1):
        assert command("query", COUNT, "--results", f"results/{name}").stdout.split()[1] == str(enhancers)


def test_init_again_reuses_a_folder_only_if_nothing_was_built():
    for _ in range(2):
        assert "results/study." in command("init").stdout
        Path("study.toml").unlink()
    build(write_study("study.toml", 3))
    Path("study.toml").unlink()
    assert "results/study-2." in command("init").stdout


@pytest.mark.parametrize(("other", "top"), [(BLOOD, ""), ("liver/second.toml", 'name = "study"')])
def test_another_study_of_that_name_is_refused_and_sees_no_rows(liver, other, top):
    write_study(other, 5, top, bed="others.bed")
    for words in (["run"], ["check"], ["query", COUNT]):
        assert "holds the results of the study 'study'" in refusal(*words, "--study", other)
    assert count(LIVER) == 3


def test_a_copy_of_the_study_alone_is_another_study(liver):
    shutil.copytree("liver", "blood")
    assert "holds the results" in refusal("run", "--study", BLOOD)


def test_another_study_is_refused_even_when_the_first_is_gone(liver):
    shutil.rmtree("liver")
    assert "holds the results" in refusal("run", "--study", write_study(BLOOD, 5))


def test_each_remedy_in_the_refusal_works(liver):
    said = refusal("run", "--study", write_study(BLOOD, 5))
    assert all(remedy in said for remedy in ("--results", "`name`", "--adopt"))
    build(BLOOD, "--results", "elsewhere")
    assert count(BLOOD, "--results", "elsewhere") == 5
    build(write_study(BLOOD, 5, 'name = "blood"'))
    assert (count(BLOOD), count(LIVER)) == (5, 3)
    build(write_study(BLOOD, 5), "--adopt")
    assert count(BLOOD) == 5 and "holds the results" in refusal("run", "--study", LIVER)


def test_an_edited_study_keeps_its_folder(liver):
    build(write_study(LIVER, 4, "seed = 1", bed="new.bed"))
    assert count(LIVER) == 4


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_study_and_its_results_travel_together_and_can_then_be_edited(liver, tmp_path, monkeypatch, carry):
    write_study(BLOOD, 5)
    carry(Path.cwd(), tmp_path / "it's [moved]")
    monkeypatch.chdir(tmp_path / "it's [moved]")
    assert "holds the results" in refusal("run", "--study", BLOOD)
    build(write_study(LIVER, 4))
    assert count(LIVER) == 4


@pytest.mark.parametrize(("study", "results"), [("a/b", FOLDER), ("liver", "a/b/c"), ("a/b", "c")])
def test_a_study_and_its_results_can_move_apart(liver, study, results):
    for old, new in (("liver", study), (FOLDER, results)):
        Path(new).parent.mkdir(parents=True, exist_ok=True)
        Path(old).rename(new)
    assert "Nothing to rebuild" in build(f"{study}/study.toml", "--results", results).stdout


def test_studies_with_absolute_paths_are_told_apart_by_their_inputs():
    for study, enhancers in ((LIVER, 3), (BLOOD, 5)):
        text = write_study(study, enhancers).read_text()
        for name in ("sizes.txt", "enhancers.bed", "loops.bedpe"):
            text = text.replace(name, str(Path(study).resolve().with_name(name)))
        Path(study).write_text(text)
    build(LIVER)
    forget_owner()
    assert "holds the results" in refusal("run", "--study", BLOOD)
    write_inputs(Path("liver"), 4)
    build(LIVER)
    assert count(LIVER) == 4


def test_the_demo_is_refused_the_folder_of_a_study_called_demo():
    build(write_study("demo.toml", 3))
    assert "holds the results" in refusal("run") and not Path("results/demo/simulated_inputs").exists()


FOREIGN = [b"[1]", b"null", b"7", b"{}", b'{"name": "app"}', b'{"format": "npm", "study": 1}', b'{"study": "study"}']


@pytest.mark.parametrize("built", [False, True])
def test_a_foreign_manifest_is_one_line_and_is_left_alone(built):
    study = write_study(LIVER, 3)
    build(study) if built else FOLDER.mkdir(parents=True)
    for content in (*FOREIGN, b"name: app", b"\xff\x00\xfe", b"[" * 100_000):
        (FOLDER / "manifest.json").write_bytes(content)
        for words in (["run", "--study", study], ["run", "--results", FOLDER], ["query", COUNT, "--results", FOLDER]):
            assert "manifest.json is not a manifest that enhancer-assets wrote" in refusal(*words)
        with pytest.raises(InputError, match="is not a manifest"):
            open_results(FOLDER)
        assert (FOLDER / "manifest.json").read_bytes() == content
    (FOLDER / "manifest.json").unlink()
    assert ("Nothing to rebuild" in build(study).stdout) == built


@pytest.mark.parametrize("length", [0, 40])
def test_a_manifest_torn_by_a_crash_is_written_again(length):
    build(write_study(LIVER, 3))
    (FOLDER / "manifest.json").write_bytes((FOLDER / "manifest.json").read_bytes()[:length])
    assert "Nothing to rebuild" in build(LIVER).stdout and count(LIVER) == 3
