"""The three ways in which an occurrence is told."""

from typing import Literal, TypeAlias, get_args

Modality: TypeAlias = Literal["photo", "text", "facts"]
MODALITIES: tuple[Modality, ...] = get_args(Modality)
