"""Results and progress for a terminal."""

import re
import sys
import textwrap
from typing import Any

from tqdm import tqdm

from fusion.reports import Photo, Report
from fusion.reports.wording import counted
from fusion.search.answer import Answer, Match

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES_IN_A_LOG = 10


def say(text: str, to: Any = None) -> None:
    """Print text from reports, with nothing in it that a terminal would obey or could not show."""
    stream = to or sys.stdout
    encoding = stream.encoding or "utf-8"
    tqdm.write(_CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding), stream)


def warn(text: str) -> None:
    """Say something that is not a result."""
    say(text, sys.stderr)


class Bars:
    """Progress on standard error: a bar for each stage that takes more than a moment."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            self.close()
            pause = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LINES_IN_A_LOG
            self._bar = tqdm(
                desc=stage, total=total, unit="", leave=False, mininterval=pause, delay=0.5
            )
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
        f"{fact} {p['value']} ({p['probability']:.0%})" for fact, p in answer.predicted.items()
    ]:
        lines.append("Predicted, not recorded: " + ", ".join(guesses))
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
        "Photos": "".join(f"\n  {_photo_text(photo)}" for photo in report.photos),
    }
    lines = (f"{name}: {value}" for name, value in fields.items() if value)
    return "\n".join([f"{report.id}  {report.heading}", *lines, "", report.text]).rstrip()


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
    return "\n".join(
        [f"{rank:>2}. {match.id}  {match.title}  ({match.score:.2f})", *wrapped, *link]
    )


def _facts_text(report: Report) -> str:
    return "; ".join(
        f"{key}: {value}" + " (inferred)" * (key in report.inferred)
        for key, value in report.facts.items()
    )
