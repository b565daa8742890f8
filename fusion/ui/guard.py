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
_GRADIO_ROUTES_IN_USE = re.compile(
    r"/gradio_api/(info/?|app_id|upload|queue/(join|data)|(heartbeat|call|run)/[\w/-]+|cancel|reset/?)"
)
"""Among the others are routes that serve uploads, fetch any URL and save a visitor's query."""
_HEADERS = {
    # Gradio's own scripts are inline, and it evaluates the templates of its HTML component.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'",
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
        host = headers.get("host", "")
        # Another site can point a name of its own at loopback, but it does not know the password.
        if self.private and not self.password and not _names_loopback(host):
            return PlainTextResponse("Open this page as localhost or 127.0.0.1.", 403)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self.password and not secrets.compare_digest(_password(headers), self.password.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="AeroFusion", charset="UTF-8"'}
            return PlainTextResponse("Give the password, with any user name.", 401, challenge)
        if path.startswith("/gradio_api") and not _GRADIO_ROUTES_IN_USE.fullmatch(path):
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


def _password(headers: Headers) -> bytes:
    try:
        return b64decode(headers.get("authorization", "").partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""
