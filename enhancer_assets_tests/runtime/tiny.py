"""A study of a few lines, and the command run within the test's own process."""

from pathlib import Path

from click.testing import CliRunner

from enhancer_assets.cli import main

COUNT = "select count(*) from enhancers"
_STUDY = """{top}
[genome]
assembly = "tiny"
chrom_sizes = "sizes.txt"
[contacts]
enhancers = "{bed}"
[cell_lines.cells]
loops = "loops.bedpe"
tracks.DNase = "{bed}"
"""


def write_inputs(folder, enhancers, bed="enhancers.bed"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sizes.txt").write_text("chr1\t1000000\n")
    (folder / "loops.bedpe").write_text("chr1\t10000\t11000\tchr1\t20000\t21000\n")
    (folder / bed).write_text("".join(f"chr1\t{at}0000\t{at}0300\n" for at in range(1, enhancers + 1)))


def write_study(file, enhancers, top="", bed="enhancers.bed"):
    write_inputs(Path(file).parent, enhancers, bed)
    Path(file).write_text(_STUDY.format(top=top, bed=bed))
    return Path(file)


def command(*words, code=0):
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done


def refusal(*words):
    """The one line with which the command fails."""
    done = command(*words, code=1)
    assert not done.stdout and len(done.stderr.splitlines()) == 1, done.output
    return done.stderr


def build(study, *options):
    return command("run", "--study", study, "--select", "enhancers", *options)


def count(study, *options):
    return int(command("query", COUNT, "--study", study, *options).stdout.split()[1])
