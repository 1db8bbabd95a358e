"""The HTTP API and the web page.

It may use `answerer` and what lies under it.
"""
