"""The probable cause, where a report states one."""

import re
from collections.abc import Iterator

_DETERMINATION = re.compile(
    r"(?:Board|NTSB) determines (?:that )?the probable cause(?:s|\(s\))? of (?:this|the) "
    r"(?:[\w-]+ ){0,3}?(?:accident|incident|collision)s? (?:to be|was|were|is|as follows)\b[:\s]*"
)
_HEADING = re.compile(
    r"^(?:\d[\d.]* ?|\(?[a-z]\) )?(?:(?:most )?probable causes?|causes?|causal factors|ursachen?"
    r"|findings as to causes|contributing (?:safety )?factors)"
    r"(?: of (?:the )?(?:serious )?(?:accident|incident)| and contribut\w+ factors)?"
    r" ?(?:[.:-]*\n|:-? )",
    re.IGNORECASE | re.MULTILINE,
)
_CONCLUSION = re.compile(r"^(?:\d[\d.]* ?)?conclusions?\n(?=.{80})", re.IGNORECASE | re.MULTILINE)
_CONTINUATION = re.compile(r"•|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)] |(?i:(?:also )?contribut)")
_NEXT_SECTION = re.compile(r"(?i)[\d. ]*(?:safety )?(?:recommendation|action)|[\d. ]*findings")
_PREAMBLE = re.compile(r"These are (?:the )?conditions, acts|From the evidence available")
_LONGEST = 2000


def probable_cause(text: str) -> str:
    """The NTSB's formula, or else the section headed as the cause or, failing that, conclusion."""
    for pattern in (_DETERMINATION, _HEADING, _CONCLUSION):
        for match in pattern.finditer(text):
            following = text[match.end() : match.end() + 3 * _LONGEST]
            cause = " ".join(_statement(following, is_section=match[0].endswith("\n")))
            if len(cause.split()) > 2 and (pattern is _DETERMINATION or "." in cause):
                if len(cause) > _LONGEST:
                    cause = cause[: cause.rfind(". ", 0, _LONGEST) + 1 or _LONGEST]
                return cause[0].upper() + cause[1:]
    return ""


def _statement(text: str, is_section: bool) -> Iterator[str]:
    """A section up to the next heading, or one paragraph with its contributing factors."""
    finished = False
    for paragraph in text.split("\n"):
        is_sentence = paragraph.rstrip('”"’').endswith(".")
        belongs = _CONTINUATION.match(paragraph) or (is_section and is_sentence)
        if _NEXT_SECTION.match(paragraph) or (finished and not belongs):
            return
        if not _PREAMBLE.match(paragraph):
            finished = is_sentence
            yield paragraph
