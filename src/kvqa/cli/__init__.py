"""The `kvqa` command: a thin skin over the library.

It may use every package, and imports the heavy ones only inside a command.
"""
