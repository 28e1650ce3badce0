"""Prints `columns.md` from the table of column roles."""

from enhancer_assets.formats.roles import TABLE

INTRODUCTION = """\
# Columns

<!-- Written by `make docs`. Edit `formats/roles.py`, not this page. -->

A column is found for each role below: from the file's `columns` key first, then from its header, and only then from
its position. `check` prints what was taken. Name any other column by its header, or by its number from 1:

```toml
[cell_lines.K562]
loops = { path = "loops.tsv", columns = { count = "reads", q = 9 } }
```

Case and punctuation in a header do not count, so `Q-Value` is `qvalue`, and `Gene name` is `gene_name`. A final `*`
stands for any ending. If a file has several of a role's names, the first listed is taken."""


def lines():
    yield INTRODUCTION
    for title, roles in TABLE.items():
        yield f"\n## {title}\n\n| Role | Meaning | Known headers |\n|---|---|---|"
        for role in roles:
            yield f"| `{role.name}` | {role.meaning} | {', '.join(f'`{name}`' for name in role.headers.split())} |"


if __name__ == "__main__":
    print(*lines(), sep="\n")
