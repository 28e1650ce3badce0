"""The study keys that several groups of assets read."""

from typing import Annotated

import polars as pl

from enhancer_assets.assets.steps import Key
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.genome.signal import Replicates
from enhancer_assets.study import Recipe

Tables = list[pl.DataFrame]
Tracks = dict[str, Replicates]

Seed = Annotated[int, Key("seed")]
NeededFasta = Annotated[Fasta, Key("genome.fasta", needed=True)]
MaybeFasta = Annotated[Fasta | None, Key("genome.fasta")]
NoBackground = Annotated[Tables, Key("genome.no_background")]
ContactRecipe = Annotated[Recipe, Key("contacts.recipe")]
ContactFolds = Annotated[int, Key("contacts.folds")]
HubFraction = Annotated[float, Key("contacts.hub_fraction")]
TissueTracks = Annotated[Tracks, Key("tissues.{tissue}.tracks")]
ReferenceName = Annotated[str, Key("tissues.{tissue}.reference_track")]
NeedsReference = Annotated[object, Key("tissues.{tissue}.reference", True, "tissues.<name>.reference_track")]
MinProbability = Annotated[float, Key("gwas.min_probability")]
