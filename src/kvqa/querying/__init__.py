"""Reading a question as a query on the user's tables and documents, and running it.

It may use `recognition`, `knowledge` and what lies under them.
"""
