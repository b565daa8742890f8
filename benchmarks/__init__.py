"""Measurements behind the figures in docs/, which gives each one's `python -m` command.

There is a package for each subject. The modules beside them hold what they share: the data, its
cached vectors, models that have not seen it, and the tables.
"""
