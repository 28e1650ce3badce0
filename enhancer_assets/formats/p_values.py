"""P-values as tools and journals write them: `3E-971`, `1.2 × 10−8`, `<2e-16`, or a logarithm."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.columns import Table
from enhancer_assets.formats.variant_fields import cells_of

_TYPESET = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−–‐‑,", "0123456789-----.", strict=True))
_SCIENTIFIC = r"^[<≤]?(?:(?P<factor>\d*\.?\d+)(?:[eEdD]|[×xX*·]10[\^eE]?)|10\^?)\(?(?P<power>-\d+|\+?0+)\)?[*†‡a-z]*$"
_MAX_ABOVE_ONE = 0.05


def _from_text(cell: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """P, and -log10 P, which still tells apart values that are too small for a float."""
    quick = cell.cast(pl.Float64, strict=False).fill_nan(None)
    tidy = pl.when(quick.fill_null(0) == 0).then(cell).str.replace_all(r"\s", "").str.replace_many(_TYPESET)
    parts = tidy.str.extract_groups(_SCIENTIFIC).struct
    factor, power = parts["factor"].fill_null("1"), parts["power"]
    spelled = pl.coalesce(pl.format("{}e{}", factor, power), tidy.str.strip_chars_start("<≤"))
    p = pl.coalesce(quick, spelled.cast(pl.Float64, strict=False).fill_nan(None))
    return p, -pl.coalesce(factor.cast(pl.Float64).log10() + power.cast(pl.Float64), p.log10())


def p_values(table: Table, chosen_roles: set[str]) -> tuple[pl.DataFrame, list[str]]:
    """Each row's `p` and `neg_log10_p`, null where it has none; and a warning if some cells are not P-values.

    A column that the study chose is used alone. Otherwise the logarithm fills in for a P that is absent or 0.
    """
    roles = chosen_roles & {"p", "log10_p"} or {"p", "log10_p"}
    plain, logged = (table.column(role) if role in roles else None for role in ("p", "log10_p"))
    p, strength = _from_text(cells_of(table, plain))
    logarithm = table.text(logged).str.replace_many(_TYPESET).cast(pl.Float64, strict=False).fill_nan(None).abs()
    cells = table.cells.select("line", written=table.text(plain), p=p, strength=strength, log=logarithm)

    above_one, valid = cells.filter(pl.col("p") > 1), pl.col("p").is_between(0, 1).fill_null(False)
    if plain is not None and above_one.height > _MAX_ABOVE_ONE * cells["p"].count():
        raise InputError(
            f"line {above_one['line'][0]}: {above_one['written'][0]} in `{table.label(plain)}` is above 1, so it is "
            f'not a P-value. If that column is -log10 P, say so: columns = {{ log10_p = "{table.label(plain)}" }}.'
        )
    found = cells.select(
        p=pl.when(valid).then("p").otherwise(10.0 ** -pl.col("log")),
        neg_log10_p=pl.coalesce(
            pl.when(valid & pl.col("strength").is_finite()).then("strength"), "log", pl.when(valid).then("strength")
        ),
    )
    # Words such as `NA` and `Pending` only say that there is none.
    unread = cells.filter(pl.col("written").str.contains(r"\d"), found["p"].is_null())
    return found, [
        f"{unread.height:,} rows are taken to have no P-value, such as line {line}, which has {written!r}"
        for line, written in unread.select("line", "written").head(1).iter_rows()
    ]
