"""Downloads from the NTSB, which happen only when a user asks for them.

    Ntsb -> catalogues, official -> Shelf (what an interrupted run left) -> Web -> Hosts

Nothing here reads a case: the files go to the same readers as those that a user brings.
"""

from fusion.ingest.fetch.hosts import STAND_IN_VARIABLE, Hosts
from fusion.ingest.fetch.service import KEY_VARIABLE, Ntsb

__all__ = ["KEY_VARIABLE", "STAND_IN_VARIABLE", "Hosts", "Ntsb"]
