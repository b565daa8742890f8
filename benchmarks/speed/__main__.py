"""Every feature at every size, taking turns with the stock recipe. Use a quiet Linux machine.

The libraries are kept between runs. The first run encodes the whole archive, which takes an hour.
"""

import tempfile
from pathlib import Path

from benchmarks.data import parser
from benchmarks.speed import commands, growth, imports, python, serving
from benchmarks.speed.clock import Table
from benchmarks.speed.inputs import SIZES, Inputs, library_of_size
from benchmarks.stock import Stock
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.runtime import best_runtime

_AT_EACH_SIZE = {"python": python.measure, "commands": commands.measure, "page": serving.measure}
_PARTS = ("imports", *_AT_EACH_SIZE, "growth")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    arguments.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES, type=int)
    options = arguments.parse_args()
    print(f"Runtime: {best_runtime()}")
    with tempfile.TemporaryDirectory() as scratch:
        stock = Stock(DEFAULT_ENCODER.folder())
        inputs = Inputs(options.data.resolve(), Path(scratch), stock)
        if "imports" in options.parts:
            imports.measure(inputs)
        for part in filter(options.parts.__contains__, _AT_EACH_SIZE):
            table = Table(part.capitalize())
            for size in options.sizes:
                table.add(f"{size:,}", _AT_EACH_SIZE[part](library_of_size(inputs, size), inputs))
            print(table, flush=True)
        if "growth" in options.parts:
            growth.measure(inputs)


if __name__ == "__main__":
    main()
