"""Measure the layered hypernetwork: the paper's experiments, and its part of the product."""

from benchmarks import data
from benchmarks.cache import default_encoder
from benchmarks.lsn import paper, product
from benchmarks.lsn.inputs import encoded, flickr_fold, report_folds

_ON_THE_ARCHIVE = {"product": product.ranking, "speed": product.speed}
_PARTS = ("flickr8k", "photo_set", *_ON_THE_ARCHIVE)


def main() -> None:
    arguments = data.parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    arguments.add_argument("--narratives", type=int, default=data.SAMPLE_SIZE, metavar="N")
    options = arguments.parse_args()
    encoder = default_encoder()
    if "flickr8k" in options.parts:
        paper.measure("Flickr8k", [flickr_fold(encoder, options.data)])
    pictured = encoded(encoder, *data.photo_set(options.data))
    if "photo_set" in options.parts:
        paper.measure("photo_set", report_folds(pictured))
    if parts := [part for part in _ON_THE_ARCHIVE if part in options.parts]:
        archive = encoded(encoder, data.archive_sample(options.data)[: options.narratives], [])
        for part in parts:
            _ON_THE_ARCHIVE[part](pictured, archive)


if __name__ == "__main__":
    main()
