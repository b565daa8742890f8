"""Polite HTTP: paced, retried, bounded in size and kept to the NTSB's servers."""

from collections.abc import Mapping
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from io import BytesIO
from time import monotonic, sleep, time
from typing import Any

import httpx
import tenacity

from fusion.ingest import limits
from fusion.ingest.fetch.hosts import Hosts, origin
from fusion.reports import FusionError
from fusion.reports.wording import cause_of

MAX_BYTES = 300 * limits.MB
ATTEMPTS = 4
LONGEST_WAIT = 120
_REDIRECTS = 5
_CONNECT_SECONDS = 5
_KEY_HEADER = "Ocp-Apim-Subscription-Key"
_UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class Failed(Exception):
    """One download failed, and the next may not. A FusionError ends them all."""


class _Passing(Failed):
    """A failure that is worth another try."""

    def __init__(self, reason: str, wait: float = 0, ends_run: bool = False) -> None:
        super().__init__(reason)
        self.wait = wait
        self.ends_run = ends_run


class Web:
    """One run's connection. No message quotes a reply, which might echo the key."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._has_answered = False
        self._free_at = 0.0
        self._client = httpx.Client(
            headers={"User-Agent": "AeroFusion", "Accept-Encoding": "gzip"},
            timeout=httpx.Timeout(hosts.timeout, connect=_CONNECT_SECONDS),
            trust_env=not hosts.on_loopback,
        )

    def close(self) -> None:
        self._client.close()

    def get(self, link: str, query: Mapping[str, str] | None = None, key: str = "") -> bytes:
        """The body of the reply, which is empty only if the server said 204, nothing matches."""
        url = self._located(link, "its link").copy_merge_params(query or {})
        headers = {_KEY_HEADER: key} if key else {}
        return self._insist(self._client.build_request("GET", url, headers=headers))

    def post(self, link: str, body: Any) -> bytes:
        url = self._located(link, "its link")
        headers = {"Origin": origin(url)}
        return self._insist(self._client.build_request("POST", url, json=body, headers=headers))

    def _located(self, link: str, what: str) -> httpx.URL:
        if url := self._hosts.locate(link):
            return url
        raise Failed(f"{what} does not lead to one of the NTSB's download servers")

    def _insist(self, request: httpx.Request) -> bytes:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            stop=tenacity.stop_after_attempt(ATTEMPTS)
            | tenacity.stop_after_delay(2 * self._hosts.timeout),
            wait=self._back_off,
            sleep=sleep,
            reraise=True,
        )
        try:
            return retrying(self._attempt, request)
        except _Passing as error:
            if error.ends_run:
                raise FusionError(str(error)) from None
            raise

    def _back_off(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        asked = error.wait if isinstance(error, _Passing) else 0
        return max(asked, self._hosts.pause * 2.0**state.attempt_number)

    def _attempt(self, request: httpx.Request) -> bytes:
        if (remaining := self._free_at - monotonic()) > 0:
            sleep(remaining)
        try:
            with closing(self._follow(request)) as response:
                _check_status(response)
                return _body(response)
        except _UNREACHABLE as error:
            reason = (
                f"cannot reach {error.request.url.host} ({cause_of(error)}): "
                "check the internet connection, then fetch again"
            )
            if self._has_answered:
                raise _Passing(reason, ends_run=True) from None
            raise FusionError(reason) from None
        except httpx.TimeoutException:
            raise _Passing(f"the NTSB was silent for {self._hosts.timeout:g} seconds") from None
        except (httpx.RequestError, httpx.InvalidURL):
            raise _Passing("the NTSB's reply broke off or was garbled") from None
        finally:
            self._free_at = monotonic() + self._hosts.pause

    def _follow(self, request: httpx.Request) -> httpx.Response:
        """httpx would follow a redirect anywhere, and take the key along."""
        for _ in range(_REDIRECTS + 1):
            response = self._client.send(request, stream=True)
            self._has_answered = True
            if not response.next_request:
                return response
            response.close()
            request = response.next_request
            request.url = self._located(str(request.url), "a redirect")
            request.headers["Host"] = request.url.netloc.decode()
            if origin(request.url) != self._hosts.api:
                request.headers.pop(_KEY_HEADER, None)
        raise Failed("the NTSB redirected the request in a circle")


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    said = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if status in (401, 403) and _KEY_HEADER in response.request.headers:
        raise FusionError(
            f"the NTSB refused the API key ({said}): check the key and its quota "
            "at https://developer.ntsb.gov"
        )
    if status in (401, 403):
        raise FusionError(
            f"{response.url.host} refused access ({said}). It turns away some networks, such as "
            "those of data centres: try later or from another network"
        )
    if status in (408, 429) or status >= 500:
        wait = _retry_after(response.headers.get("Retry-After", ""))
        if wait > LONGEST_WAIT:
            raise FusionError(
                f"the NTSB asks for a pause of {wait / 60:,.0f} minutes ({said}): fetch again then"
            )
        raise _Passing(f"the NTSB kept answering {said}: fetch again later", wait, status == 429)
    if status not in (200, 204):
        raise Failed(f"the NTSB answered {said}")


def _retry_after(header: str) -> float:
    """The header gives either seconds or a date."""
    if header.isdecimal():
        return float(header)
    with suppress(OverflowError, ValueError):
        if when := parsedate_tz(header):
            return mktime_tz(when) - time()
    return 0


def _body(response: httpx.Response) -> bytes:
    too_large = Failed(f"the download is over the limit of {MAX_BYTES // limits.MB} MB")
    if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
        raise too_large
    body = BytesIO()
    for chunk in response.iter_bytes():
        body.write(chunk)
        if body.tell() > MAX_BYTES:
            raise too_large
    if not body.tell() and response.status_code != 204:
        raise _Passing("the NTSB's reply was empty")
    return body.getvalue()


def not_a(kind: str, body: bytes) -> Failed:
    """The NTSB sends many of its errors with the status 200."""
    sent = "a web page" if body[:1024].lstrip().startswith(b"<") else "something else"
    return Failed(f"the NTSB sent {sent if body else 'nothing'} in place of {kind}")
