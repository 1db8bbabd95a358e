"""Workbooks as sheets of cells, each cell as the spreadsheet displays it."""
