"""Agency exports and users' own tables, all read by one engine.

    formats -> Table -> Layout -> cells -> Staging -> occurrence -> Report

A format gives headers and rows. `shapes.toml` says which headers hold which fields, and how a known
export spells its values. Rows are staged on disk, so that those of one occurrence meet wherever
they stand, and each group becomes a report.
"""

from fusion.ingest.tables.reader import Found, assembled, read_tables
from fusion.ingest.tables.staging import Part

__all__ = ["Found", "Part", "assembled", "read_tables"]
