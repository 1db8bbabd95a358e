"""Words, names and slurs; numbers, units and dates.

Plain functions of strings. It uses no other package.
"""
