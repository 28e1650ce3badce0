"""Writes a whole simulated study, and the demo."""

import json
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from enhancer_assets.files import write_atomically
from enhancer_assets.simulate.cell_lines import simulate_cell_line, write_experiments
from enhancer_assets.simulate.gwas import choose_loci, simulate_gwas
from enhancer_assets.simulate.heart import simulate_heart
from enhancer_assets.simulate.world import Size, World
from enhancer_assets.study import DEMO

TISSUE = "sim_heart"


def _toml(sections: Mapping[str, Mapping[str, object]]) -> str:
    blocks = (
        [f"[{name}]"] * bool(name) + [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        for name, keys in sections.items()
    )
    return "# Simulated data: nothing here is a finding about biology.\n" + "\n\n".join(map("\n".join, blocks)) + "\n"


def simulate(folder: Path, size: Size, seed: int = 0, planted: bool = True, name: str = "simulated") -> Path:
    """Writes the inputs, `truth/` with what was planted, and last the study file, whose path it returns."""
    folder.mkdir(parents=True, exist_ok=True)
    world = World(size, seed, planted, folder)
    loci = choose_loci(world) if size.loci else None
    regulatory = loci.filter("looped") if loci is not None and planted else None
    cell_lines = [
        simulate_cell_line(world, number, None if number else regulatory) for number in range(size.cell_lines)
    ]
    sections: dict[str, Mapping[str, object]] = {"": {"name": name, "simulated": True}, "genome": {}}
    if cell_lines:
        enhancers = world.write("enhancers.bed", world.enhancers.select("chrom", "start", "end"))
        sections["contacts"] = {"enhancers": enhancers, "experiments": write_experiments(world, cell_lines)}
        sections |= {f"cell_lines.{cell_line.name}": cell_line.files for cell_line in cell_lines}
    if loci is not None:
        choices = {
            "label": "heart",
            "traits": ["cardiac"],
            "cell_lines": [cell_line.name for cell_line in cell_lines[:1]],
        }
        sections[f"tissues.{TISSUE}"] = (
            simulate_heart(world, loci["enhancer"].to_numpy()[: size.loci * planted]) | choices
        )
        sections |= simulate_gwas(world, loci)
        sections["gwas"] = {**sections["gwas"], "top_n": 2 * size.loci}
    sections["genome"] = {"assembly": "simulated", "fasta": world.write_fasta(), "genes": world.write_genes()}
    write_atomically(path := folder / "study.toml", _toml(sections))
    return path


def write_demo(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        path = folder / "study.toml"
        return path if path.exists() else simulate(folder, Size(), name=DEMO)
