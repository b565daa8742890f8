"""The only three servers that are ever contacted, and the pace at which they are asked."""

import os
import re
from dataclasses import dataclass

import httpx

from fusion.reports import FusionError

STAND_IN_VARIABLE = "FUSION_NTSB_STAND_IN"
API = "https://api.ntsb.gov"
DATA = "https://data.ntsb.gov"
WWW = "https://www.ntsb.gov"

_LOOPBACK = re.compile(r"http://(?:127\.0\.0\.1|localhost|\[::1\]):\d{1,5}")


@dataclass(frozen=True)
class Hosts:
    """Where the NTSB's servers are, each as scheme://host[:port]."""

    api: str = API
    data: str = DATA
    www: str = WWW
    pause: float = 2.0
    """Seconds from one reply to the next request. The back-off is a multiple of it."""
    timeout: float = 120.0
    """Seconds of silence allowed. Reports and exports are made on demand."""

    @classmethod
    def from_environment(cls) -> "Hosts":
        """The NTSB, or the stand-in that the environment names. The key would go there too."""
        address = os.environ.get(STAND_IN_VARIABLE, "").strip().rstrip("/")
        if not address:
            return cls()
        if not _LOOPBACK.fullmatch(address):
            raise FusionError(
                f"{STAND_IN_VARIABLE} must be an address on this computer, "
                "such as http://127.0.0.1:8000"
            )
        return cls(address, address, address, pause=0)

    @property
    def on_loopback(self) -> bool:
        return bool(_LOOPBACK.fullmatch(self.api))

    def locate(self, link: str) -> httpx.URL | None:
        """Where to ask for a link, or None if it is not the NTSB's.

        Only the path and the query are taken from the link.
        """
        servers = {API: self.api, DATA: self.data, WWW: self.www, "https://ntsb.gov": self.www}
        try:
            url = httpx.URL(link)
            own = origin(url) if origin(url) in servers.values() else None
            server = own or servers.get(origin(url).replace("http://", "https://", 1))
            return httpx.URL(server + url.raw_path.decode()) if server else None
        except (httpx.InvalidURL, UnicodeError):
            return None


def origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
