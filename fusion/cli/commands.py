"""What each command does. Its docstring is its help."""

import json
import os
import sys
from argparse import Namespace
from collections import defaultdict
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import asdict
from datetime import date
from typing import Any

from fusion.cli.batch import batch_query
from fusion.cli.output import Bars, Log, answer_text, report_text, say, warn
from fusion.ingest.jsonl import json_lines, to_record
from fusion.ingest.pipeline import Imported
from fusion.ingest.reading import MAP_THE_COLUMNS
from fusion.library import Library
from fusion.reports import FusionError, Problem
from fusion.reports.wording import counted


class UsageError(Exception):
    """Options that argparse accepts one by one, but that do not go together."""


def add(options: Namespace) -> bool:
    """Add reports, exports, PDFs and photos. Adding again updates them by id."""
    bars = Bars()
    library = Library(options.library, encoder=options.encoder, progress=bars)
    told = 0

    def tell(so_far: Imported) -> None:
        """What was left out comes before the encoding, which may be long and be cut short."""
        nonlocal told
        bars.close()
        _warn_of(so_far.problems[told:])
        told = len(so_far.problems)

    with closing(bars), redirect_stdout(sys.stderr):  # where Ray prints the news of a lost worker
        outcome = library.add(
            *options.paths, columns=dict(options.column), ray=options.ray, stored=tell
        )
    tell(outcome)
    all_added = _imported(options, outcome)
    if any(MAP_THE_COLUMNS in problem.reason for problem in outcome.problems):
        warn("Give a column mapping with --column FIELD=HEADER.")
    return all_added


def fetch(options: Namespace) -> bool:
    """Download NTSB cases by number or date or, with neither, the starter's official PDFs."""
    if (options.last and not options.first) or (options.numbers and options.first):
        raise UsageError("give case numbers, or --from with an optional --to")
    between = (options.first, options.last or date.today()) if options.first else None
    with closing(Bars()) as bars:
        outcome = Library(options.library, progress=bars).fetch(options.numbers, between)
    _warn_of(outcome.problems)
    return _imported(options, outcome)


def search(options: Namespace) -> bool:
    """Find the reports that match photos, words, facts or another report."""
    if bool(options.batch) == bool(options.photo or options.text or options.fact or options.like):
        raise UsageError("give --photo, --text, --fact or --like, or else --batch")
    where = defaultdict(list)
    for key, value in options.where:
        where[key.lower()].append(value)
    common = {
        "without": options.without,
        "where": where,
        "method": options.method,
        "top": options.top,
        "impute": options.impute,
        "wait": True,
    }
    library = _open(options)
    if options.batch:
        return _search_batch(library, options, common)
    answer = library.search(
        options.photo, options.text, dict(options.fact), like=options.like, **common
    )
    _print(options, answer.to_json(), answer_text(answer))
    return True


def show(options: Namespace) -> bool:
    """Print one report."""
    report = _open(options).get(options.id)
    record = to_record(report)
    for photo in record["photos"]:
        photo.pop("vector", None)
    _print(options, record, report_text(report))
    return True


def remove(options: Namespace) -> bool:
    """Delete reports, with their photos and PDFs."""
    library, removed = _open(options), []
    for name in options.ids:
        try:
            removed.append(library.remove(name))
        except FusionError as error:
            warn(str(error))
    _print(options, {"removed": removed}, "\n".join(f"Removed {id_}." for id_ in removed))
    return len(removed) == len(options.ids)


def info(options: Namespace) -> bool:
    """Say what the library holds, and on what hardware its work last ran."""
    fields = asdict(_open(options).info())
    lines = (f"{name.replace('_', ' '):<21}{value}" for name, value in fields.items())
    _print(options, fields, "\n".join(lines))
    return True


def export(options: Namespace) -> bool:
    """Write the library as JSON Lines with its photos and PDFs."""
    count = _open(options).export(options.folder)
    _print(
        options, {"exported": count}, f"Exported {counted(count, 'report')} to {options.folder}."
    )
    return True


def graph(options: Namespace) -> bool:
    """Save a report's neighbourhood in the hypergraph as PNG, SVG or HIF (.json)."""
    from fusion.plots.hypergraph import export as save

    near = _open(options).graph.neighbourhood(
        options.id, k=options.k, hops=options.hops, operator=options.operator
    )
    save(near, options.output)
    _print(options, {"saved": str(options.output)}, f"Saved {options.output}.")
    return True


def train(options: Namespace) -> bool:
    """Refit the models to this library, and adopt them if they win on reports held out."""
    verdict = _open(options).train()
    _print(options, asdict(verdict), str(verdict))
    return True


def serve(options: Namespace) -> bool:
    """Serve the web page."""
    from fusion.ui import serve

    library, address = _open(options), (options.host, options.port)
    with redirect_stderr(Log(sys.stderr)):
        serve(library, *address, read_only=options.read_only, open_browser=options.open)
    return True


def _open(options: Namespace) -> Library:
    return Library(options.library, progress=Bars())


def _print(options: Namespace, value: Any, text: str) -> None:
    if options.json:
        print(json.dumps(value))
    elif text:
        say(text)


def _warn_of(problems: list[Problem]) -> None:
    for problem in problems:
        warn(str(problem))


def _imported(options: Namespace, outcome: Imported) -> bool:
    _print(options, asdict(outcome), f"{outcome}.")
    return not outcome.problems


def _search_batch(library: Library, options: Namespace, common: dict[str, Any]) -> bool:
    """A line that fails gets an error in the place of its answer, so that the lines stay paired."""
    if not (os.access(options.batch, os.R_OK) and options.batch.is_file()):
        raise FusionError(f"{options.batch} is not a file that can be read.")
    if not (queries := list(json_lines(options.batch))):
        raise FusionError(f"{options.batch} holds no queries.")
    all_answered = True
    for place, query in queries:
        try:
            if isinstance(query, Problem):
                raise FusionError(query.reason)
            reply = library.search(**batch_query(query, options.batch.parent, common)).to_json()
        except FusionError as error:
            warn(f"{options.batch}, {place}: {error}")
            reply, all_answered = {"error": str(error), "results": []}, False
        print(json.dumps(reply), flush=True)
    return all_answered
