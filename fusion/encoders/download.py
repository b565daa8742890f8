"""A model's files from the Hugging Face hub, which is not contacted once they are cached."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fusion.reports.progress import Progress

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def snapshot(repository: str, revision: str, weights: str, progress: Progress) -> Path:
    """The folder that holds the model. Its weights come last, so they mark it as complete."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    with suppress(LocalEntryNotFoundError):
        cached = hf_hub_download(repository, weights, revision=revision, local_files_only=True)
        return Path(cached).parent

    class Relay(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), disable=True)
            self.n = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            megabytes = int(self.total // 10**6) if self.total else None
            progress("Downloading the model (MB)", int(self.n // 10**6), megabytes)

    progress("Downloading the model (MB)", 0, None)
    small_files = ["*.json", "*.txt", "*.model"]
    folder = Path(snapshot_download(repository, revision=revision, allow_patterns=small_files))
    hf_hub_download(repository, weights, revision=folder.name, tqdm_class=Relay)
    return folder
