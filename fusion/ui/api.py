"""/search, for gradio_client."""

import secrets
from typing import Any

import gradio as gr
from gradio.events import api
from pydantic import BaseModel, ValidationError

from fusion.library import Library
from fusion.reports import FusionError
from fusion.ui.uploads import Uploads


class _Arguments(BaseModel, coerce_numbers_to_str=True):
    """Gradio lists the types of an endpoint's arguments, but passes on whatever it is sent."""

    text: str = ""
    facts: dict[str, str | None] = {}
    like: str = ""
    without: list[str] | str = []
    where: dict[str, list[str] | str] = {}
    method: str = "fused"
    top: int = 10
    impute: bool = True


def build(library: Library, uploads: Uploads) -> None:
    """Add the endpoint to the Blocks that are being built."""

    def search(
        photos: list[gr.FileData] | None = None,
        text: str | None = None,
        facts: dict[str, str] | None = None,
        like: str | None = None,
        without: list[str] | None = None,
        where: dict[str, str | list[str]] | None = None,
        method: str = "fused",
        top: int = 10,
        impute: bool = True,
    ) -> dict[str, Any]:
        """The reports that best match any mix of photos, words, facts and another report."""
        values = (text, facts, like, without, where, method, top, impute)
        named = zip(_Arguments.model_fields, values, strict=True)
        files: list[Any] = photos if isinstance(photos, list) else [photos] if photos else []
        call = secrets.token_hex()
        try:
            paths = uploads.claim(
                (f.get("path") if isinstance(f, dict) else "" for f in files), call
            )
            arguments = _Arguments.model_validate({k: v for k, v in named if v is not None})
            return library.search(paths, **arguments.model_dump()).to_json()
        except ValidationError as error:
            first = error.errors()[0]
            raise gr.Error(f"{first['loc'][0]}: {first['msg']}.", print_exception=False) from error
        except FusionError as error:
            raise gr.Error(str(error), print_exception=False) from error
        finally:
            uploads.release(call)

    api(search, api_name="search")
