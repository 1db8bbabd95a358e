"""Finding the tables in a grid of cells; `sheet` is the way in.

Each guess needs evidence that a plain table does not give, and leaves a note of what it did.
"""
