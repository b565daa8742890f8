"""The encoder, loaded only when a new vector is needed."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from fusion.encoders.identity import EncoderIdentity, ModelUnavailable
from fusion.reports.arrays import Floats
from fusion.reports.progress import Progress, silent
from fusion.reports.wording import cause_of

if TYPE_CHECKING:
    from PIL.Image import Image


class Encoder(Protocol):
    """Puts photos and text into one space."""

    width: int

    def encode_photos(self, photos: Sequence["Image"]) -> Floats:
        """Unit vectors (photos, views, width), with the whole photo as the first view."""

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, which must be no longer than a passage."""

    def split(self, text: str) -> list[tuple[int, int]]:
        """The start and end of passages that cover the text."""


class EncoderLoader:
    """One thread loads the model. Others wait for a load from disk, but never for a download."""

    def __init__(self, identity: EncoderIdentity, encoder: Encoder | None = None) -> None:
        self.identity = identity
        self.trouble = ""
        """Why there is no model yet, in words for the user; empty if all is well."""
        self._encoder = encoder
        self._lock = threading.Lock()

    @property
    def loaded(self) -> bool:
        """Whether `get` would answer at once."""
        return self._encoder is not None

    def get(self, progress: Progress = silent) -> Encoder:
        """The encoder. This raises at once after a failure or during another thread's download."""
        while not self._lock.acquire(timeout=0.05):
            if self.trouble:
                raise ModelUnavailable(self.trouble)
        try:
            if self.trouble:
                raise ModelUnavailable(self.trouble)
            self._encoder = self._encoder or self._load(progress)
            return self._encoder
        finally:
            self._lock.release()

    def retry(self) -> None:
        """Forget a failure, so that the next `get` tries again."""
        if not self._lock.locked():
            self.trouble = ""

    def _load(self, progress: Progress) -> Encoder:
        def downloading(stage: str, done: int, total: int | None) -> None:
            share = f": {done:,} of {total:,} MB" if total else ""
            self.trouble = f"The model is being downloaded{share}."
            progress(stage, done, total)

        try:
            folder = self.identity.folder(downloading)
        except BaseException as error:  # after Ctrl-C, nothing is being downloaded any more
            self.trouble = str(error)
            raise
        self.trouble = ""
        from fusion.encoders.clip import ClipEncoder

        try:
            return ClipEncoder(folder)
        except Exception as error:  # open_clip, timm, torch and safetensors each have their own
            self.trouble = f"open_clip cannot load the model in {folder}: {cause_of(error):.300}"
            raise ModelUnavailable(self.trouble) from error
