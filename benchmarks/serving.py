"""A `fusion serve` process to time through its API."""

import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gradio_client import Client, handle_file
from tenacity import retry, stop_after_delay, wait_fixed


@contextmanager
def served(library: Path) -> Iterator[Callable[[Path], object]]:
    """A function that uploads a photo and waits for the answer."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "fusion",
        "serve",
        "--library",
        str(library),
        "--port",
        str(port),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            connect = retry(stop=stop_after_delay(120), wait=wait_fixed(0.5))(Client)
            client = connect(f"http://127.0.0.1:{port}", verbose=False)
            client.predict(text="aircraft", api_name="/search")  # waits for the model
            yield lambda photo: client.predict(photos=[handle_file(photo)], api_name="/search")
        finally:
            server.terminate()
