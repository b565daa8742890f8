"""Results and progress for a terminal."""

import re
import sys
import textwrap
from typing import Any, TextIO

from tqdm import tqdm

from fusion.reports import Photo, Report
from fusion.reports.wording import counted
from fusion.search.answer import Answer, Match

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Escape codes, and the marks that end a line or reverse the order of its letters."""
_SECONDS_BETWEEN_LINES_IN_A_LOG = 10
_BAR = {"unit": "", "leave": False, "delay": 0.5}


def say(text: str, to: Any = None) -> None:
    """Print text from reports, with nothing in it that a terminal would obey or could not show."""
    stream = to or sys.stdout
    encoding = stream.encoding or "utf-8"
    tqdm.write(_CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding), stream)


def warn(text: str) -> None:
    """Say something that is not a result."""
    say(one_line(text), sys.stderr)


def one_line(text: str) -> str:
    """So that a title or a file's name cannot pass for the next line of the output."""
    return _CONTROL.sub(" ", text).replace("\n", " ")


class Log:
    """A stream for what others print, such as a traceback that quotes what a visitor sent."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        """With nothing that a terminal would obey."""
        return self._stream.write(_CONTROL.sub(" ", text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Bars:
    """Progress on standard error: a bar for each stage that takes more than a moment."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""
        self._stream = sys.stderr

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            self.close()
            pause = 0.1 if self._stream.isatty() else _SECONDS_BETWEEN_LINES_IN_A_LOG
            self._bar = tqdm(desc=stage, total=total, file=self._stream, mininterval=pause, **_BAR)
            self._stage = stage
        self._bar.total = total
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._bar is not None:
            self._bar.close()
        self._bar, self._stage = None, ""


def answer_text(answer: Answer) -> str:
    """The matches, under whatever should be known before reading them."""
    lines = list(answer.notices)
    if not answer.results:
        lines.append("No report matches.")
    elif not answer.close_match:
        lines.append("Nothing in the library is close. These are only the least distant reports.")
    if answer.left_out_unknown:
        left_out = counted(answer.left_out_unknown, "report")
        lines.append(f"{left_out} left out because a filtered fact is unknown.")
    if answer.keywords:
        lines.append("Keywords: " + ", ".join(answer.keywords))
    if guesses := [
        f"{fact} {p['value']} ({p['probability']:.0%})"
        for fact, p in answer.predicted.items()
        if p["probability"] > 0.5
    ]:
        lines.append("Predicted, if it was an accident: " + ", ".join(guesses))
    matches = (_match_text(rank, match) for rank, match in enumerate(answer.results, 1))
    return "\n\n".join(filter(None, ["\n".join(lines), *matches]))


def report_text(report: Report) -> str:
    """All of one report."""
    fields = {
        "Also known as": ", ".join(report.aliases),
        "Facts": _facts_text(report),
        "Cause": report.cause,
        "Source": report.source,
        "Link": report.url,
        "Document": report.document,
    }
    lines = [
        f"{report.id}  {report.heading}",
        *(f"{name}: {value}" for name, value in fields.items() if value),
        *(["Photos:"] if report.photos else []),
        *(f"  {_photo_text(photo)}" for photo in report.photos),
    ]
    return "\n".join([*map(one_line, lines), "", report.text]).rstrip()


def _photo_text(photo: Photo) -> str:
    page = f", page {photo.page}" if photo.page else ""
    return f"{photo.file or '(vector only)'}{page}  {photo.caption}".rstrip()


def _match_text(rank: int, match: Match) -> str:
    lines = [_facts_text(match.report)]
    for reason in match.evidence:
        page = f" on page {reason.page}" if reason.page else ""
        is_ours = match.report.model_written and reason.kind in ("passage", "words")
        summary = " (model-written summary)" if is_ours else ""
        lines.append(f"{reason.kind.capitalize()}{page}{summary}: {reason.text}".rstrip(": "))
    wrapped = (
        textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="    ")
        for line in lines
        if line
    )
    link = [f"    {match.url}"] if match.url else []
    heading = f"{rank:>2}. {match.id}  {match.title}  ({match.score:.2f})"
    return "\n".join([one_line(heading), *wrapped, *map(one_line, link)])


def _facts_text(report: Report) -> str:
    return "; ".join(
        f"{key}: {value}" + " (inferred)" * (key in report.inferred)
        for key, value in report.facts.items()
    )
