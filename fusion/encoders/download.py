"""A model's files from the Hugging Face hub, which is not contacted once they are cached."""

from pathlib import Path
from typing import Any

from tqdm import tqdm

from fusion.reports.progress import Progress, silent

_STAGE = "Downloading the model (MB)"
_SMALL_FILES = (".json", ".txt", ".model")


def snapshot(repository: str, revision: str, weights: str, progress: Progress) -> Path:
    """The folder that holds the model. Its weights come last, so they mark it as complete."""
    from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache

    # Not `hf_hub_download`, which may call the hub even when it is told to use local files only.
    if isinstance(cached := try_to_load_from_cache(repository, weights, revision=revision), str):
        return Path(cached).parent

    progress(_STAGE, 0, None)
    # Not `snapshot_download`, which waits for ever on a hub that does not answer.
    listing = model_info(repository, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    names = [file.rfilename for file in listing.siblings or ()]
    if weights not in names:
        raise FileNotFoundError(weights)
    for name in names:
        if name.endswith(_SMALL_FILES):
            hf_hub_download(repository, name, revision=revision, tqdm_class=_relay(silent))
    saved = hf_hub_download(repository, weights, revision=revision, tqdm_class=_relay(progress))
    return Path(saved).parent


def _relay(progress: Progress) -> Any:
    """A class of progress bar that draws nothing, and tells `progress` instead."""

    class Relay(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), disable=True)
            self.n = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            megabytes = int(self.total // 10**6) if self.total else None
            progress(_STAGE, int(self.n // 10**6), megabytes)

        def update_transfer(self, *args: Any, **options: Any) -> None:
            """Without these two, Xet storage counts its network traffic on a second bar."""

        set_transfer_postfix_str = update_transfer

    return Relay
