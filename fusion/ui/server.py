"""The page, the library's files and the guard, on one socket."""

import os
import socket
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from typing import Any, NoReturn

import gradio as gr
import uvicorn
from fastapi import Depends, FastAPI

from fusion.encoders.photos import MAX_BYTES
from fusion.ingest.limits import MAX_FILE_BYTES
from fusion.library import Library
from fusion.reports import FusionError
from fusion.reports.wording import cause_of
from fusion.ui import layout, routes, theme
from fusion.ui.guard import Guard
from fusion.ui.jobs import Jobs
from fusion.ui.uploads import Uploads

PASSWORD_VARIABLE = "FUSION_PASSWORD"
_PORTS = range(7860, 7960)
_ROOM_FOR_PHOTOS = 5 * 10**9  # bytes: a read-only server may be open to anybody


def serve(
    library: Library,
    host: str = "127.0.0.1",
    port: int | None = None,
    *,
    read_only: bool = False,
    open_browser: bool = False,
) -> None:
    """Serve the page until interrupted. Without a port, the first free one from 7860 is taken.

    If a job is under way by then, the process ends with the server.
    """
    password = os.environ.get(PASSWORD_VARIABLE, "")
    family, address = _resolve(host)
    is_private = ip_address(address).is_loopback
    if not (is_private or password or read_only):
        raise FusionError(
            f"On {host}, anyone on the network could change the library. "
            f"Set {PASSWORD_VARIABLE}, or give --read-only."
        )
    with _listen(family, address, port) as listener:
        jobs = Jobs(library)
        app = application(jobs, password, private=is_private, read_only=read_only)
        shown = "localhost" if ip_address(address).is_unspecified else address
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
        print(f"AeroFusion is at {url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            webbrowser.open(url)
        config = uvicorn.Config(
            app, log_level="warning", use_colors=False, timeout_graceful_shutdown=5, ws="none"
        )
        with suppress(KeyboardInterrupt):
            _Server(config).run([listener])
    if jobs.warming or jobs.running:
        _abandon(jobs)


def _abandon(jobs: Jobs) -> NoReturn:
    """Python's own way out aborts the process if a thread is still inside torch."""
    for job in jobs.running:
        advice = "The next start finishes it" if job.stored else "Start it again to get the rest"
        print(f"{job.title}: stopped. What was stored is kept. {advice}.", file=sys.stderr)
    sys.stderr.flush()
    os._exit(0)


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """An open page keeps a stream going for ever, so hang up instead of waiting for it."""
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)


def application(jobs: Jobs, password: str, *, private: bool, read_only: bool) -> Guard:
    """All that is served. `private` says that the socket is on loopback."""
    uploads = Uploads(MAX_BYTES, _ROOM_FOR_PHOTOS) if read_only else Uploads(MAX_FILE_BYTES)
    # Gradio accepts files from its own folder alone, and asks the environment which that is.
    os.environ["GRADIO_TEMP_DIR"] = str(uploads.folder)
    library = jobs.library

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        jobs.warm_up(then_encode=not read_only)
        async with uploads.kept_tidy():
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.include_router(routes.router(library))
    app.post("/gradio_api/upload")(uploads.receive)
    quiet: dict[str, Any] = dict.fromkeys(
        ("run_history", "enable_monitoring", "ssr_mode", "mcp_server", "pwa", "show_error"), False
    )
    gr.mount_gradio_app(
        app,
        layout.build(library, uploads, jobs, read_only),
        "/",
        footer_links=[],
        max_file_size=uploads.limit,
        app_kwargs={"dependencies": [Depends(uploads.refuse_other_files)], "openapi_url": None},
        **theme.options(),
        **quiet,
    )
    return Guard(app, password, private, uploads.limit)


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise FusionError(f"{host!r} is not an address of this machine.") from error
    return family, str(address[0])


def _listen(family: socket.AddressFamily, address: str, port: int | None) -> socket.socket:
    for candidate in _PORTS if port is None else [port]:
        try:
            return socket.create_server((address, candidate), family=family)
        except (OSError, OverflowError) as error:
            reason = cause_of(error)
    raise FusionError(
        f"Port {candidate} of {address} cannot be used ({reason}). Try another --port."
    )
