"""A stand-in for the NTSB's servers on loopback, with their documented replies and failures.

Its cases and their text are model-written.

    with NtsbServer([Case("CEN24LA001", 190001)]) as server:
        server.fail("/pdf", Reply(503))           # the next such request gets this reply
        Ntsb(folder, KEY, server.hosts)           # or set FUSION_NTSB_STAND_IN to server.address
"""

import io
import json
import re
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fusion.ingest.fetch import Hosts

KEY = "0f3a9c5e7b1d4f6a8c2e0b9d7f5a3c1e"
KEY_HEADER = "Ocp-Apim-Subscription-Key"
SESSION = 227230
BOARD_PATH = "/investigations/AccidentReports/Reports/"


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    """A Content-Length here replaces the true one, and None leaves it out."""
    stalls: bool = False


WEB_PAGE = Reply(200, b"<!DOCTYPE html><html><body>Page not found</body></html>")
UNKNOWN_EXCEPTION = Reply(500, b'{"Error": "An unknown exception occured."}')


def json_reply(value):
    return Reply(200, json.dumps(value).encode(), {"Content-Type": "application/json"})


def zip_reply(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return Reply(200, archive.getvalue())


def pdf_of(*lines, photo_seed=None):
    """A page of these lines, with a photograph-like picture if a seed is given."""
    file = io.BytesIO()
    page = Canvas(file)
    for row, line in enumerate(lines):
        page.drawString(60, 780 - 24 * row, line)
    if photo_seed is not None:
        random = np.random.default_rng(photo_seed)
        blots = Image.fromarray(random.integers(30, 220, (9, 12, 3), np.uint8)).resize((480, 360))
        grainy = np.asarray(blots) + random.normal(0, 8, (360, 480, 3))
        photo = Image.fromarray(grainy.clip(0, 255).astype(np.uint8))
        page.drawImage(ImageReader(photo), 60, 200, 400, 300)
        page.drawString(60, 184, "Figure 1. The airplane beside the runway.")
    page.save()
    return file.getvalue()


@dataclass(frozen=True)
class Case:
    number: str
    mkey: int
    date: str = "2024-03-11"
    registration: str = "N4821K"
    analysis: str = "The airplane bounced in a gust, left the runway and nosed over in a ditch."
    cause: str = "The pilot's late correction for a crosswind during the landing."

    def enterprise(self):
        return {
            "mKey": self.mkey,
            "ntsbNumber": self.number,
            "eventDate": self.date,
            "eventCity": "Salina",
            "eventStateOrRegion": "KS",
            "eventCountry": "USA",
            "highestInjuryLevel": "Minor",
            "narratives": [{"analysisNarrative": self.analysis, "probableCause": self.cause}],
            "weatherConditions": [{"accidentSiteCondition": "Visual (VMC)"}],
            "aircrafts": [
                {
                    "aircraftMake": "CESSNA",
                    "aircraftModel": "172S",
                    "aircraftCategory": "Airplane",
                    "aircraftRegistrationNumber": self.registration,
                    "aircraftAccidents": [{"damageLevel": "Substantial"}],
                }
            ],
        }

    def carol(self):
        return {
            "cm_mkey": self.mkey,
            "cm_ntsbNum": self.number,
            "cm_eventDate": f"{self.date}T14:05:00Z",
            "cm_city": "Salina",
            "cm_state": "KS",
            "cm_country": "USA",
            "cm_highestInjury": "Minor",
            "accidentSiteCondition": "VMC",
            "analysisNarrative": self.analysis,
            "cm_probableCause": self.cause,
            "cm_vehicles": [
                {
                    "make": "CESSNA",
                    "model": "172S",
                    "aircraftCategory": "AIR",
                    "DamageLevel": "Substantial",
                    "registrationNumber": self.registration,
                }
            ],
        }

    def pdf(self):
        return pdf_of(
            "Aviation Investigation Final Report",
            f"Location: Salina, Kansas Accident Number: {self.number}",
            f"Date & Time: {self.date}, 14:05 Local Registration: {self.registration}",
            "Aircraft: Cessna 172S Aircraft Damage: Substantial",
            "Defining Event: Loss of control on ground Injuries: 1 Minor",
            "Analysis",
            self.analysis,
            photo_seed=self.mkey,
        )


@dataclass(frozen=True)
class Request:
    server: str
    method: str
    target: str
    headers: Message
    body: bytes


class NtsbServer:
    """Four ports that all answer alike: the NTSB's three servers, and `elsewhere`, a stranger's."""

    def __init__(self, cases=(), page_size=1000):
        self.cases = list(cases)
        self.board_reports = {}
        """The PDFs on the main site, by file name."""
        self.page_size = page_size
        self.requests = []
        self._failures = []
        self._closing = threading.Event()
        self._servers = {name: self._listen(name) for name in ("api", "data", "www", "elsewhere")}
        *own, self.elsewhere = (f"http://127.0.0.1:{s.server_port}" for s in self._servers.values())
        self.hosts = Hosts(*own, pause=0)
        self.address = own[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._closing.set()
        for server in self._servers.values():
            server.shutdown()
            server.server_close()

    def fail(self, part, *replies):
        """Give these replies in turn to the next requests whose address holds `part`."""
        self._failures += [(part, reply) for reply in replies]

    def asked(self, part):
        return [request for request in self.requests if part in request.target]

    def _answer(self, request):
        self.requests.append(request)
        for index, (part, _) in enumerate(self._failures):
            if part in request.target:
                return self._failures.pop(index)[1]
        _, _, path, query, _ = urlsplit(request.target)
        if path.startswith("/public/api/"):
            return self._enterprise(request, path, dict(parse_qsl(query)))
        if path.startswith("/carol-main-public/api/"):
            return self._carol(request, path)
        if path.startswith(BOARD_PATH):
            pdf = self.board_reports.get(path.removeprefix(BOARD_PATH))
            return Reply(200, pdf) if pdf else WEB_PAGE
        for case in self.cases:
            if re.fullmatch(rf"/carol-repgen/.*/GenerateNewestReport/{case.mkey}/pdf", path):
                return Reply(200, case.pdf(), {"Content-Type": "application/pdf"})
        return Reply(404)

    def _enterprise(self, request, path, query):
        if request.headers[KEY_HEADER] != KEY:
            return Reply(401, b'{"statusCode": 401, "message": "Access denied."}')
        if path.endswith("/Aviation/v1/GetAviationCase/"):
            found = [case for case in self.cases if case.number == query.get("ntsbNumber")]
            return json_reply(found[0].enterprise()) if found else Reply(204)
        if not path.endswith("/Common/v2/GetCasesByDateRange/") or query.get("mode") != "aviation":
            return Reply(400)
        found = [c for c in self.cases if query["startDate"] <= c.date <= query["endDate"]]
        start = int(query.get("marker", "0").removesuffix("+/="))
        end = start + self.page_size
        page = {
            "startDate": query["startDate"],
            "endDate": query["endDate"],
            "pageSize": self.page_size,
            "hasMore": end < len(found),
            "nextMarker": f"{end}+/=" if end < len(found) else None,
            "data": [case.enterprise() for case in found[start:end]],
        }
        return json_reply(page) if found else Reply(204)

    def _carol(self, request, path):
        if request.method != "POST":
            return Reply(405)
        if path.endswith("/Session/CreateSession"):
            return json_reply(SESSION)
        if not path.endswith("/Query/FileExport"):
            return Reply(404)
        try:
            query = json.loads(request.body)
            (group,) = query["QueryGroups"]
            settings = (query["SessionId"], query["ExportFormat"], query["AndOr"], group["AndOr"])
            found = [c for c in self.cases if all(_holds(r, c) for r in group["QueryRules"])]
        except (KeyError, ValueError):
            return UNKNOWN_EXCEPTION
        if settings != (SESSION, "data", "and", "and"):
            return UNKNOWN_EXCEPTION
        cases = json.dumps([case.carol() for case in found])
        return zip_reply({"readme.txt": "About this export.", "cases2026-09-13_10-00.json": cases})

    def _listen(self, name):
        answer, closing = self._answer, self._closing

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = answer(Request(name, self.command, self.path, self.headers, body))
                if reply.stalls:
                    closing.wait()
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    headers = {"Content-Length": len(reply.body), **reply.headers}
                    for header, value in headers.items():
                        if value is not None:
                            self.send_header(header, value)
                    self.end_headers()
                    self.wfile.write(reply.body)

            def do_POST(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server


def _holds(rule, case):
    (column,), (value,) = rule["Columns"], rule["Values"]
    return {
        ("Simple", "Event.NTSBNumber", "is"): case.number == value,
        ("Simple", "Event.Mode", "is"): value == "Aviation",
        ("Simple", "Event.EventDate", "is on or after"): case.date >= value,
        ("Simple", "Event.EventDate", "is on or before"): case.date <= value,
    }[rule["RuleType"], column, rule["Operator"]]
