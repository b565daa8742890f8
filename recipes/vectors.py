"""Encode the starter's reports and figures, the example pictures and the everyday subjects."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from benchmarks.cache import default_encoder
from benchmarks.data import parser, photo_set
from fusion.encoders.photos import load_photo
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.starter import STARTER, figure, summaries
from fusion.reports.assets import ASSETS
from fusion.search.senses import EVERYDAY, KNOWN_VECTORS, everyday_subjects
from fusion.store.files import digest


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--keep-starter", action="store_true", help="encode only the examples and the subjects"
    )
    options = arguments.parse_args()
    if not options.keep_starter:
        encode_starter(options.data)
    encode_known()


def encode_starter(data: Path) -> None:
    _, figures = photo_set(data)
    encoder = default_encoder()
    arrays: dict[str, NDArray[Any]] = {}
    for report in summaries():
        own = [f for f in figures if f.report in (report.id, *report.aliases)]
        views = [encoder.encode_photos([load_photo(f.file)])[0] for f in own]
        photos = tuple(figure(report, f.page, v) for f, v in zip(own, views, strict=True))
        [encoding] = ReportEncoder(encoder).encode([replace(report, photos=photos)])
        arrays[f"{report.id}/pieces"] = np.frombuffer(encoding.pieces.tobytes(), np.uint8)
        arrays[f"{report.id}/vectors"] = encoding.vectors
        arrays[f"{report.id}/pages"] = np.array([f.page for f in own], np.int32)
    save_file(arrays, STARTER / "vectors.safetensors")


def encode_known() -> None:
    encoder = default_encoder()
    known = {EVERYDAY: encoder.encode_texts(everyday_subjects())}
    for picture in sorted((ASSETS / "examples").glob("*.png")):
        known[digest(picture)] = encoder.encode_photos([load_photo(picture)])[0]
    save_file({name: vectors.astype(np.float16) for name, vectors in known.items()}, KNOWN_VECTORS)


if __name__ == "__main__":
    main()
