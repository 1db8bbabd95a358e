"""An answer as text or HTML.

It may use `decision` and what lies under it.
"""
