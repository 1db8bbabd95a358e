"""What records, documents and graphs are all built from: sorted arrays, ids of texts, and files that are mapped.

It uses nothing else in `knowledge`.
"""
