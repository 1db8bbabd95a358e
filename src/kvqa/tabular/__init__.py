"""From a file to tables of text; `files` is the way in.

`delimited` and `workbooks` give a grid of cells, in which `layout` finds the tables. JSON and Parquet give tables
directly. It knows no facts, so batches and data sets use it too. It may use `text`.
"""
