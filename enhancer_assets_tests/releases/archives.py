"""What the script that makes a release's archive and the tests that open it must agree on."""

import hashlib
from pathlib import Path

FOLDER = Path(__file__).parent


def describe(table):
    """The digest is of every value, whatever the order of the rows."""
    digest = hashlib.sha256("\n".join(sorted(map(repr, table.rows()))).encode()).hexdigest()
    return {"columns": table.columns, "rows": table.height, "digest": digest}
