"""What a library holds, found without loading any model."""

from dataclasses import dataclass
from typing import Self

from fusion.devices.record import last_runs
from fusion.reports import MODEL_WRITTEN
from fusion.store.database import FORMAT
from fusion.store.store import Store


@dataclass(frozen=True)
class Info:
    """What `fusion info` prints."""

    folder: str
    format: int
    reports: int
    photos: int
    pending: int
    """Reports that have no vectors yet."""
    summaries: int
    """Reports whose text is still a model-written summary."""
    encoder: str
    encoder_fingerprint: str
    trained: bool
    """Whether `fusion train` has given it weights of its own."""
    encoder_last_ran: str
    """When and on what hardware, as that run recorded it. So too for the next two."""
    training_last_ran: str
    index_last_ran: str

    @classmethod
    def of(cls, store: Store) -> Self:
        """The counts are of one moment."""
        with store.database.reading():
            name, _, fingerprint = store.encoder
            counts = (
                len(store.reports),
                store.reports.count_photos(),
                store.encodings.count_pending(),
                len(store.reports.with_source(MODEL_WRITTEN)),
            )
        runs = last_runs(store.derived).values()
        return cls(
            str(store.folder), FORMAT, *counts, name, fingerprint, bool(store.trained), *runs
        )
