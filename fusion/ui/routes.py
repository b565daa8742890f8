"""What the page loads by address: the library's pictures, PDFs and full texts, and the examples."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, HTMLResponse, Response

from fusion.library import Library
from fusion.reports import FusionError
from fusion.store.files import STORED_NAME
from fusion.ui import examples, pictures
from fusion.ui.markup import render

_CACHED = {"Cache-Control": "private, max-age=3600"}


def router(library: Library) -> APIRouter:
    """Whoever brought a file chose its suffix, so that never decides the media type."""
    routes = APIRouter()

    def stored(name: str) -> Path:
        path = library.store.reports.folder / name
        if not (STORED_NAME.fullmatch(name) and path.is_file()):
            raise HTTPException(404)
        return path

    @routes.get("/pictures/{name}")
    def picture(name: str, full: bool = False) -> Response:
        return _picture(stored(name), pictures.FULL_SIDE if full else pictures.PREVIEW_SIDE)

    @routes.get("/documents/{name}")
    def document(name: str) -> Response:
        with stored(name).open("rb") as file:
            if b"%PDF-" not in file.read(1024):
                raise HTTPException(404)
        return FileResponse(stored(name), media_type="application/pdf", headers=_CACHED)

    @routes.get("/examples/{name}")
    def example(name: str) -> Response:
        if name not in examples.EXAMPLES:
            raise HTTPException(404)
        return _picture(examples.FOLDER / name, pictures.PREVIEW_SIDE)

    @routes.get("/report")
    def report(name: str) -> Response:
        try:
            return HTMLResponse(render("report", report=library.get(name)))
        except FusionError as error:
            return HTMLResponse(render("message", message=str(error)), 404)

    return routes


def _picture(path: Path, side: int) -> Response:
    try:
        content = pictures.jpeg(pictures.preview(path, side))
    except FusionError as error:
        raise HTTPException(404) from error
    return Response(content, media_type="image/jpeg", headers=_CACHED)
