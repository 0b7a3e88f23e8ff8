"""HTTP for one server: its key, time-outs, rate limits and retries."""

import asyncio
import json
import logging
import os
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from bt_hf.errors import RunError
from bt_hf.recipe.translators import KEY_VARIABLE

log = logging.getLogger(__name__)

# All in seconds.
CONNECT_TIMEOUT = 8.0
SHORTEST_TIMEOUT = 30.0
FIRST_BACK_OFF, LONGEST_BACK_OFF = 0.5, 30.0
PATIENCE = 600.0  # with no request answered
_WARN_EVERY = 60.0

UNREACHABLE, NO_REPLY = 0, 1  # in place of an HTTP status
_BUSY = (UNREACHABLE, 429, 502, 503, 529)  # these say nothing about the request, so it is sent until patience ends
_ATTEMPTS = 4  # after a time-out or any other 5xx, which the request itself may have caused


class Response(NamedTuple):
    status: int
    text: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except ValueError:
            return None


class Client:
    """It follows no redirect, and takes no host or credentials from the environment but `KEY_VARIABLE`."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise RunError(f"{KEY_VARIABLE} holds a line break or another character that no key has. Set it again.")
        self._slowest = self._paused_until = self._next_warning = self._last_answer = 0.0

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        # A proxy only tunnels HTTPS. It would read plain HTTP, which therefore goes straight to the server.
        parts = urlsplit(self.address)
        proxy = getproxies().get("https") if parts.scheme == "https" and not proxy_bypass(parts.netloc) else None
        self._last_answer = time.monotonic()
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), proxy=proxy) as self._session:
            yield

    async def post(self, path: str, body: dict[str, Any]) -> Response:
        """The first response that a retry would not change, or the last of several failures."""
        failures = 0
        for attempt in count():
            while (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            # A slow model or a long queue shows in the replies so far, so there is no time-out to set.
            response = await self.send(path, body, max(SHORTEST_TIMEOUT, 5 * self._slowest) * 2**failures)
            failed = response.status in (NO_REPLY, 408) or response.status >= 500
            if response.status not in _BUSY:
                failures += 1
                if not failed or failures == _ATTEMPTS:
                    break
            self._require_hope(response)
            await asyncio.sleep(min(FIRST_BACK_OFF * 2 ** min(attempt, 20), LONGEST_BACK_OFF) * random.uniform(0.5, 1))
        return response

    async def send(self, path: str, body: dict[str, Any] | None, seconds: float) -> Response:
        """One attempt. Without a body, it is a GET."""
        started = time.monotonic()
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                f"{self.address}/{path}",
                json=body,
                headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds, connect=CONNECT_TIMEOUT),
            ) as response:
                text = await response.text("utf-8", "replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            return Response(UNREACHABLE, _reason(error))
        except TimeoutError:
            return Response(NO_REPLY, f"no reply in {seconds:.0f} s")
        except aiohttp.ClientError as error:
            return Response(NO_REPLY, _reason(error))
        now = time.monotonic()
        if response.status == 200:
            self._last_answer, self._slowest = now, max(self._slowest, now - started)
        elif response.status in _BUSY:  # every request waits, since the limit is on all of them
            self._paused_until = max(self._paused_until, now + _seconds(response.headers.get("Retry-After", "")))
        return Response(response.status, text)

    def described(self, response: Response) -> str:
        """What the server said, on one line and without the key."""
        if response.status == 401:  # hosts repeat parts of a refused key
            return "status 401"
        said = response.json or response.text
        for field in ("error", "detail", "message"):
            said = said.get(field, said) if isinstance(said, dict) else said
        said = " ".join(str(said).split())
        said = (said.replace(self._key, "[key]") if self._key else said)[:300]
        return said if response.status in (UNREACHABLE, NO_REPLY) else f"status {response.status}: {said}"

    def _require_hope(self, response: Response) -> None:
        now, problem = time.monotonic(), self.described(response)
        if "insufficient_quota" in response.text or max(now, self._paused_until) - self._last_answer > PATIENCE:
            raise RunError(f"{self.address} is not taking requests ({problem}). Run the same command again when it is.")
        if now >= self._next_warning:
            self._next_warning = now + _WARN_EVERY
            log.warning("A request to %s failed (%s). Trying again.", self.address, problem)


def _reason(error: aiohttp.ClientError) -> str:
    """A response error's own text has the address of the proxy, with its password."""
    return error.message if isinstance(error, aiohttp.ClientResponseError) else str(error) or type(error).__name__


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
