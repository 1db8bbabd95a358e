"""From a file to rows: text, separators, workbooks, JSON, and finding the header.

It knows no facts, so batches and data sets use it too. It may use `text`.
"""
