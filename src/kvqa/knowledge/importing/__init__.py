"""From rows, RDF, dumps and documents to what `storage` keeps.

It may use `tabular` and `storage`.
"""
