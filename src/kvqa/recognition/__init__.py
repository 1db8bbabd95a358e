"""Which of the user's things is meant: by code, printed text, picture or name.

It may use `knowledge`, `perception` and what lies under them.
"""
