"""From columns of text to a table of records: the columns' types, the name column, logs, and the indexes."""
