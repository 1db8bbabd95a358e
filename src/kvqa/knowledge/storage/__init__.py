"""Knowledge on disk: what each file held, named stores, and the migration of older stores.

It may use `records`, `documents` and `graph`. It reads no user's table or document; `importing` does.
"""
