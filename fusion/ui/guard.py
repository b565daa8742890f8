"""What a request must satisfy before the page sees it."""

import re
import secrets
from base64 import b64decode
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_EVENT_BYTES = 20_000_000
_FORM_BYTES = 10_000  # what a form adds to its file
_UPLOAD = "/gradio_api/upload"
_ROUTES_IN_USE = re.compile(
    r"/(report|(pictures|documents|examples)/[\w.-]+)"
    r"|/(config|theme\.css|favicon\.ico|manifest\.json|pwa_icon|(assets|static)/.+)?"
    r"|/gradio_api/(info/?|app_id|upload|queue/(join|data)|(heartbeat|call)/[\w/-]+|cancel|reset/?)"
)
"""Gradio has others, which serve uploads, fetch any URL, save a query and bypass the queue."""
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_HEADERS = {
    # Gradio's own scripts are inline, and it evaluates the templates of its HTML component.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'self'",
    # Gradio's frame resizer obeys, and answers, any window that has a handle on this one.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Middleware around all that is served. `private` says that the socket is on loopback."""

    def __init__(self, app: ASGIApp, password: str, private: bool, upload_limit: int) -> None:
        self.app = app
        self.password = password
        self.private = private
        self.upload_limit = upload_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        if self.private and not self.password:
            # Another site can point a name of its own at loopback, but would not know a password.
            if not _names_loopback(headers.get("host", "")):
                return PlainTextResponse("Open this page as localhost or 127.0.0.1.", 403)
            if any(name in headers for name in _PROXY_HEADERS):
                return PlainTextResponse("Behind a proxy, the server needs a password.", 403)
        if _is_from_another_site(headers):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self.password and not secrets.compare_digest(_password(headers), self.password.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="AeroFusion", charset="UTF-8"'}
            return PlainTextResponse("Give the password, with any user name.", 401, challenge)
        if not _ROUTES_IN_USE.fullmatch(path):
            return PlainTextResponse("Not found.", 404)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        limit = self.upload_limit if path == _UPLOAD else _MAX_EVENT_BYTES
        if int(headers.get("content-length", 0)) > limit + _FORM_BYTES:
            return PlainTextResponse(f"That is over the limit of {limit // 10**6:,} MB.", 413)
        return None


def _names_loopback(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    try:
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


def _is_from_another_site(headers: Headers) -> bool:
    """A link may lead here. The request for a picture, script or frame names no origin."""
    host = headers.get("host", "")
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_embedded = is_foreign and headers.get("sec-fetch-dest") != "document"
    return is_embedded or headers.get("origin") not in (None, f"http://{host}", f"https://{host}")


def _password(headers: Headers) -> bytes:
    try:
        return b64decode(headers.get("authorization", "").partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""
