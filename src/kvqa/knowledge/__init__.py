"""The open knowledge, as records, passages and graphs, and its export.

`importing` reads files into it and `storage` keeps it. It may use `tabular`, `perception` and what lies under them.
"""
