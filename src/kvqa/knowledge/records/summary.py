"""What was understood of each table, for the user to check."""

from typing import Any

from kvqa.knowledge.records.catalogue import Catalogue
from kvqa.knowledge.records.table import Table


def describe(table: Table, catalogue: Catalogue) -> dict[str, Any]:
    """A table's name column, column types, joins and notes, as values that JSON can hold."""
    return {
        "source": table.source,
        "rows": len(table),
        "name_column": table.columns[table.name_column].header,
        "log_dated_by": None if table.date_column is None else table.columns[table.date_column].header,
        "columns": [{"header": c.header, "type": str(c.type), "unit": c.unit} for c in table.columns],
        "joins": [
            {
                "column": table.columns[join.source_column].header,
                "table": join.target.source,
                "key": join.target.columns[join.target_column].header,
            }
            for join in catalogue.joins
            if join.source is table
        ],
        "notes": table.notes,
    }
