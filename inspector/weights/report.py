"""A model's tables and their scan, in words that the window and the command share."""

import numpy as np

from inspector.display import counted, file_size
from inspector.weights.scan import Scan
from inspector.weights.tables import Tables

CAUTION = (
    "Weights alone cannot prove that a token is untrained: that takes running the model. "
    "Most tokens in the second band are merely rare."
)


def facts(tables: Tables, token_count: int) -> list[tuple[str, str]]:
    """Return the title and the text of each fact about the tables."""
    table = tables.input
    spare = table.rows - token_count
    shape = f"{table.rows:,} × {table.width:,}, {table.type_name}, {file_size(table.size)}"
    rows = [("Input table", f"{table.name} in {table.path.name}"), ("Shape", shape)]
    if spare > 0:
        rows.append(("Spare rows", f"{spare:,}, which no token has"))
    elif spare < 0:
        rows.append(("Missing rows", f"{counted(-spare, 'token')} with no row"))
    if tables.output and not tables.are_tied():
        rows.append(("Output table", tables.output.name))
    elif tables.output:
        rows.append(("Output table", f"tied: {tables.output.name} repeats the input table"))
    else:
        rows.append(("Output table", "none of its own, so it is taken to be tied to the input table"))
    if tables.bias:
        rows.append(("Output bias", tables.bias.name))
    return rows


def suspicion(scan: Scan, token_id: int) -> str:
    """Say in a sentence why a token is suspect, or nothing if it is not."""
    if np.any(scan.zero == token_id):
        return "Its row is all zeros."
    if np.any(scan.damaged == token_id):
        return "Its row has a NaN or an infinity."
    if band := scan.band(token_id):
        score = scan.scores[token_id]
        return f"{band.capitalize()} under-trained: it scores {score:.2g}, where {scan.median:.2g} is usual."
    return ""
