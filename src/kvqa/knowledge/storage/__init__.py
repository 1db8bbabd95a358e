"""Knowledge on disk: segments, named stores and their migrations.

It reads no user's file; `importing` does.
"""
