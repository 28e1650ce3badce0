"""Prints `tables.md` from the assets and their schemas."""

from enhancer_assets.assets.groups import GROUPS

INTRODUCTION = """\
# The tables

<!-- Written by `make docs`. Edit the schemas, not this page. -->

Each table is an asset, and a view of the same name. Intervals are 0-based and half-open, a variant's `pos` is 1-based,
and chromosomes are spelled `chr1`. The headings are the groups in the UI."""


def lines():
    yield INTRODUCTION
    for group, assets in GROUPS.items():
        yield f"\n## {group}"
        for asset in assets:
            yield f"\n### `{asset.name}`\n\n{asset.description}"
            if asset.table:
                yield "\n| Column | Type | Meaning |\n|---|---|---|"
                for name, kind, meaning in asset.table.columns:
                    yield "| `{}` | {} | {} |".format(name, kind, meaning.replace("|", r"\|"))


if __name__ == "__main__":
    print(*lines(), sep="\n")
