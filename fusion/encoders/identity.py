"""Which open_clip model a library's vectors came from, and where its files are."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from fusion.reports import FusionError
from fusion.reports.progress import Progress, silent
from fusion.reports.wording import cause_of

MODEL_VARIABLE = "FUSION_MODEL"
CONFIG = "open_clip_config.json"
WEIGHTS = "open_clip_model.safetensors"


class ModelUnavailable(FusionError):
    """The encoder's files cannot be had. Whatever needs no new vector still works."""


@dataclass(frozen=True)
class EncoderIdentity:
    """Vectors are comparable if and only if their encoders' fingerprints are equal."""

    name: str
    """A repository on the Hugging Face hub, or the absolute path of a folder."""
    revision: str
    fingerprint: str

    def folder(self, progress: Progress = silent) -> Path:
        """The model's files: from its own folder, FUSION_MODEL, the hub's cache or the hub."""
        folder, supplied = Path(self.name), os.environ.get(MODEL_VARIABLE)
        if supplied and not (folder.is_absolute() and folder.is_dir()):
            folder = Path(supplied).expanduser()
        elif not folder.is_absolute():
            folder = _snapshot(self.name, self.revision, progress)
        if (found := fingerprint(folder)) != self.fingerprint:
            raise ModelUnavailable(
                f"The model in {folder} ({found}) is not the one that made this library's vectors "
                f"({self.name}, {self.fingerprint}). Set {MODEL_VARIABLE} to that one's folder."
            )
        return folder


DEFAULT_ENCODER = EncoderIdentity(
    "timm/ViT-B-16-SigLIP2", "eee10eff6dd8cabae2d7f379d4e8cfcd352030aa", "0e769dfe038d2517"
)
DEFAULT_WIDTH = 768


def identify(name: str, progress: Progress = silent) -> EncoderIdentity:
    """The model in a folder, in a hub repository, or known to open_clip as NAME or NAME:TAG."""
    if (folder := Path(name).expanduser()).is_dir():
        return EncoderIdentity(str(folder.resolve()), "", fingerprint(folder))
    if name.startswith((".", "~")) or folder.is_absolute():
        raise ModelUnavailable(f"There is no model folder {name}.")
    repository = name.removeprefix("hf-hub:") if "/" in name else _repository_of(name)
    if repository == DEFAULT_ENCODER.name:
        return DEFAULT_ENCODER
    folder = _snapshot(repository, "main", progress)
    return EncoderIdentity(repository, folder.name, fingerprint(folder))


def fingerprint(folder: Path) -> str:
    """A digest of the configuration and of 256 samples spread over the weights: milliseconds."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode())
        size = (folder / WEIGHTS).stat().st_size
        with (folder / WEIGHTS).open("rb") as weights:
            for step in range(256):
                weights.seek(size * step // 256)
                digest.update(weights.read(1024))
    except (OSError, ValueError) as error:
        raise ModelUnavailable(
            f"{folder} is not an open_clip model folder: it needs {CONFIG} and {WEIGHTS} "
            f"({cause_of(error)})."
        ) from error
    return digest.hexdigest()[:16]


def _repository_of(name: str) -> str:
    import open_clip

    architecture, _, tag = name.partition(":")
    tags = [tag] if tag else open_clip.list_pretrained_tags_by_model(architecture)
    for known in tags:
        if repository := open_clip.get_pretrained_cfg(architecture, known).get("hf_hub"):
            return str(repository).rstrip("/")
    raise ModelUnavailable(
        f"open_clip knows no model {name!r}. Give a folder, or a hub name such as "
        f"{DEFAULT_ENCODER.name}."
    )


def _snapshot(repository: str, revision: str, progress: Progress) -> Path:
    from fusion.encoders.download import snapshot

    try:
        return snapshot(repository, revision, WEIGHTS, progress)
    except Exception as error:  # the hub's client raises its own errors, its HTTP client's and ours
        raise ModelUnavailable(
            f"The model {repository} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). Copy the files of https://huggingface.co/{repository}, "
            f"{WEIGHTS} among them, into a folder and set {MODEL_VARIABLE} to it."
        ) from error
