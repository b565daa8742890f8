"""The `fusion` command."""

import argparse
import atexit
import gc
import json
import os
import sys
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import NoReturn

from fusion.cli import commands
from fusion.cli.output import one_line, warn
from fusion.reports import FusionError
from fusion.reports.modalities import MODALITIES
from fusion.search.query import METHODS

Command = Callable[[argparse.Namespace], bool]
"""Returns whether everything was done, with nothing refused or skipped."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 something was refused or skipped, 2 wrong usage."""
    # Looking for garbage among torch's objects, as they load and at exit, took a third of a search.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        return 0 if options.run(options) else 1
    except commands.UsageError as error:
        options.parser.error(str(error))
    except FusionError as error:
        warn(str(error))
        if getattr(options, "json", False):
            print(json.dumps({"error": str(error)}))
    except KeyboardInterrupt:
        warn("Stopped. What was stored is kept: run the command again to go on.")
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It may quote the name of a file that the shell's * found."""
        super().error(one_line(message))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "fusion", description="Find aviation safety reports from a photo, words and facts."
    )
    library_help = "the library's folder (default: your own, which starts with the starter reports)"
    parser.add_argument("--library", type=Path, metavar="DIR", help=library_help)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Command, prints: bool = True) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.add_argument(
            "--library", type=Path, metavar="DIR", default=argparse.SUPPRESS, help=library_help
        )
        if prints:
            sub.add_argument("--json", action="store_true", help="print only JSON")
        sub.set_defaults(run=run, parser=sub)
        return sub

    add = command(commands.add)
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    add.add_argument("--encoder", metavar="NAME|DIR", help="the open_clip model of a new library")
    _pairs(add, "--column", "FIELD=HEADER", "the column of a table that holds a field or fact")
    add.add_argument("--ray", metavar="ADDRESS", help="read and encode on the cluster at HOST:PORT")

    search = command(commands.search)
    search.add_argument(
        "--photo",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a photo of the occurrence; repeat for several",
    )
    search.add_argument("--text", metavar="WORDS", help="a description, or an exact number")
    _pairs(search, "--fact", "KEY=VALUE", "describes the occurrence, and steers the ranking")
    search.add_argument("--like", metavar="ID", help="find reports like this one")
    search.add_argument(
        "--without", action="append", default=[], choices=MODALITIES, help="switch a modality off"
    )
    search.add_argument(
        "--no-impute", dest="impute", action="store_false", help="do not imagine what is absent"
    )
    _pairs(
        search, "--where", "KEY=VALUE", "filters, as in category=Helicopter or date=2010..2015-06"
    )
    search.add_argument(
        "--method", choices=METHODS, default="fused", help="rank by one method alone"
    )
    search.add_argument(
        "--top", type=_positive, default=10, metavar="N", help="matches to give (default 10)"
    )
    search.add_argument(
        "--batch", type=Path, metavar="FILE", help="JSON Lines of queries; prints an answer a line"
    )

    command(commands.show).add_argument("id", metavar="ID", help="an id or alias")
    command(commands.remove).add_argument("ids", nargs="+", metavar="ID", help="ids or aliases")
    command(commands.info)
    command(commands.export).add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    command(commands.train)

    graph = command(commands.graph)
    graph.add_argument("id", metavar="ID", help="the report at the centre")
    graph.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    graph.add_argument(
        "-k", type=_positive, default=5, help="neighbours to a hyperedge (default 5)"
    )
    graph.add_argument("--hops", type=_positive, default=2, metavar="N", help="default 2")
    graph.add_argument("--operator", choices=("spectral", "spatial"), default="spectral")

    fetch = command(commands.fetch)
    fetch.add_argument(
        "numbers", nargs="*", metavar="NUMBER", help="NTSB numbers, such as CEN15FA316"
    )
    fetch.add_argument("--from", dest="first", type=date.fromisoformat, metavar="YYYY-MM-DD")
    fetch.add_argument(
        "--to", dest="last", type=date.fromisoformat, metavar="YYYY-MM-DD", help="default: today"
    )

    serve = command(commands.serve, prints=False)
    serve.add_argument(
        "--port", type=_positive, metavar="N", help="default: the first free one from 7860"
    )
    serve.add_argument(
        "--host", default="127.0.0.1", metavar="H", help="default: this machine only"
    )
    serve.add_argument("--read-only", action="store_true", help="let visitors change nothing")
    serve.add_argument("--open", action="store_true", help="open the page in a browser")
    return parser


def _pairs(parser: argparse.ArgumentParser, flag: str, shape: str, meaning: str) -> None:
    def pair(text: str) -> tuple[str, str]:
        key, _, value = text.partition("=")
        if not (key.strip() and value.strip()):
            raise argparse.ArgumentTypeError(f"{text!r} is not {shape}")
        return key.strip(), value

    parser.add_argument(flag, action="append", default=[], type=pair, metavar=shape, help=meaning)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)
