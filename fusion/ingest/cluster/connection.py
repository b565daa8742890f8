"""Joining a Ray cluster, or saying soon why not."""

import logging
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from fusion.reports import FusionError
from fusion.reports.wording import cause_of

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[\da-fA-F:]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})")
_SECONDS_TO_ANSWER = 3
# Ray's head speaks gRPC, so it answers HTTP/2's greeting with a frame of settings.
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_SETTINGS = b"\x04"


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Ray is connected inside. A connection that the caller had made is used, and left open."""
    if not find_spec("ray"):
        raise FusionError('Importing on a cluster needs Ray: pip install ".[ray]"')
    _knock(address)
    import ray

    if ray.is_initialized():
        yield
        return
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            raise FusionError(
                f"The Ray cluster at {address} cannot be joined. Run this on one of its nodes, "
                f"with the same Python and Ray: {error.__cause__ or error}"
            ) from error
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    parts = _ADDRESS.fullmatch(address)
    if not parts or int(parts["port"]) > 65535:
        raise FusionError(f"{address!r} is not the HOST:PORT that `ray start --head` prints.")
    try:
        peer = parts["host"] or parts["ipv6"], int(parts["port"])
        with (
            socket.create_connection(peer, _SECONDS_TO_ANSWER) as link,
            link.makefile("rb") as said,
        ):
            link.sendall(_GREETING)
            if said.read(4)[3:] == _SETTINGS:
                return
        reason = "something else does, perhaps its dashboard"
    except (OSError, UnicodeError) as error:
        reason = cause_of(error)
    raise FusionError(f"No Ray cluster answers at {address} ({reason}). Nothing was added.")
