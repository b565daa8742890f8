"""`python -m tests.ui.sealed LOG ARGUMENT...` is `fusion ARGUMENT...`, cut off beyond loopback.

Whatever name it looks up or address it calls is written to the log, and stopped before it is sent.
"""

import sys
from pathlib import Path

_PLACE_OF_THE_HOST = {
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
    "socket.getnameinfo": 0,
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
}


def watcher(log, allowed):
    """An audit hook. Most callers swallow a failed connection, so raising alone would not tell."""
    log.touch()

    def watch(event, arguments):
        if event in _PLACE_OF_THE_HOST and (address := arguments[_PLACE_OF_THE_HOST[event]]):
            host = address[0] if isinstance(address, tuple) else address
            if host not in allowed:
                with log.open("a") as lines:
                    print(event, host, file=lines)
                raise PermissionError(f"this test may not reach {host}")

    return watch


if __name__ == "__main__":
    sys.addaudithook(watcher(Path(sys.argv[1]), ("127.0.0.1", b"127.0.0.1")))
    from fusion.cli import main

    sys.exit(main(sys.argv[2:]))
