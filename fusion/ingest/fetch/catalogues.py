"""The two services that list cases: the Enterprise API and legacy CAROL."""

import json
import re
import zipfile
import zlib
from datetime import date
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple

from fusion.ingest import limits
from fusion.ingest.fetch.hosts import API, DATA
from fusion.ingest.fetch.web import MAX_BYTES, Failed, Web, not_a
from fusion.reports import FusionError

_NUMBER_KEYS = {"ntsbnumber", "cm_ntsbnum"}


class Page(NamedTuple):
    """Cases as the service gave them, and the marker of the next page if there is one."""

    cases: list[Any]
    marker: str = ""


class Enterprise:
    """The official API, which takes the user's own key."""

    def __init__(self, web: Web, key: str) -> None:
        self._web = web
        self._key = key

    def case(self, number: str) -> Page:
        return self._get("Aviation/v1/GetAviationCase/", {"ntsbNumber": number})

    def between(self, first: date, last: date, marker: str) -> Page:
        query = {"startDate": str(first), "endDate": str(last), "mode": "aviation"}
        query |= {"marker": marker} if marker else {}
        return self._get("Common/v2/GetCasesByDateRange/", query)

    def _get(self, operation: str, query: dict[str, str]) -> Page:
        body = self._web.get(f"{API}/public/api/{operation}", query, self._key)
        return _page(body) if body else Page([])


class Carol:
    """The older search site's export, which needs no key and comes in one piece."""

    def __init__(self, web: Web) -> None:
        self._web = web

    def case(self, number: str) -> Page:
        return self._export(_rule("NTSBNumber", "Text", "is", number))

    def between(self, first: date, last: date, marker: str) -> Page:
        return self._export(
            _rule("EventDate", "Date", "is on or after", str(first)),
            _rule("EventDate", "Date", "is on or before", str(last)),
            _rule("Mode", "Dropdown", "is", "Aviation"),
        )

    def _export(self, *rules: dict[str, Any]) -> Page:
        query = {
            "QueryGroups": [{"AndOr": "and", "QueryRules": rules}],
            "AndOr": "and",
            "TargetCollection": "cases",
            "ExportFormat": "data",
            "SessionId": self._session,
            "ResultSetSize": 500,
            "ResultSetOffset": 0,
            "SortDescending": True,
        }
        archive = self._post("Query/FileExport", query)
        return _page(_json_in(archive)) if archive else Page([])

    @cached_property
    def _session(self) -> int:
        try:
            body = self._post("Session/CreateSession", {})
            if not re.fullmatch(rb"\d{1,18}", body.strip()):
                raise not_a("a session", body)
        except Failed as error:
            raise FusionError(
                f"the NTSB's keyless service, legacy CAROL, is down or retired ({error}). "
                "The official API takes a key from https://developer.ntsb.gov/signup"
            ) from None
        return int(body)

    def _post(self, operation: str, body: Any) -> bytes:
        return self._web.post(f"{DATA}/carol-main-public/api/{operation}", body)


def _rule(field: str, input_type: str, operator: str, value: str) -> dict[str, Any]:
    columns = [f"Event.{field}"]
    return {
        "RuleType": "Simple",
        "Columns": columns,
        "Operator": operator,
        "Values": [value],
        "selectedOption": {
            "FieldName": field,
            "Columns": columns,
            "InputType": input_type,
            "RuleType": 0,
            "TargetCollection": "cases",
        },
    }


def _json_in(body: bytes) -> bytes:
    try:
        with zipfile.ZipFile(BytesIO(body)) as archive:
            for member in archive.infolist():
                if member.file_size > MAX_BYTES:
                    raise Failed(f"the export is over the limit of {MAX_BYTES // limits.MB} MB")
                if member.filename.lower().endswith(".json"):
                    return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise not_a("a ZIP file", body) from None
    raise Failed("the NTSB's export holds no JSON file")


def _page(body: bytes) -> Page:
    """A reply is a page of cases, a list of them or one alone."""
    try:
        reply = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        raise not_a("cases", body) from None
    page = reply if isinstance(reply, dict) and "data" in reply else {"data": reply}
    cases = page["data"] if isinstance(page["data"], list) else [page["data"]]
    if cases and not any(map(_is_case, cases)):
        raise not_a("cases", body)
    if page.get("hasMore") and not page.get("nextMarker"):
        raise Failed("the NTSB has more cases but gave no way to ask for them")
    return Page(cases, str(page["nextMarker"]) if page.get("hasMore") else "")


def _is_case(record: Any) -> bool:
    return isinstance(record, dict) and not _NUMBER_KEYS.isdisjoint(map(str.lower, record))
