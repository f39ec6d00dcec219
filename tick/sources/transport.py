"""The one way out to an upstream: time and size limits, retry, rate limit, cache, no leaks."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import httpx
import tenacity
from aiolimiter import AsyncLimiter
from async_lru import alru_cache

from tick.domain.unread import RETRY, UnreadableError
from tick.sources.clock import now
from tick.sources.connections import Connections
from tick.sources.meter import Meter
from tick.sources.setbacks import count_setback, watched

T = TypeVar("T")

MAX_REPLY_BYTES = 32 * 2**20
_LARGE_REPLY_BYTES = 2**19
_REQUEST_SECONDS = 6
_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 4
# However long an upstream asks to be left alone, it is tried again after this.
_LONGEST_PAUSE_SECONDS = 60
_BACKOFF = tenacity.wait_exponential_jitter(multiplier=0.1, jitter=0.1)

# httpx logs each request's URL, and upstream keys sit in URLs.
logging.getLogger("httpx").addFilter(lambda _: False)


class UpstreamError(UnreadableError):
    """Holds only code-written words: never a URL, and nothing that the upstream said."""

    def __init__(self, cause: str, remedy: str = RETRY, *, retry_in: float | None = None) -> None:
        super().__init__(cause, remedy)
        self.retry_in = retry_in
        """Seconds until another attempt is worth making; None if it never is."""


class SpentError(UpstreamError):
    """The day's budget is spent, or the credits of the upstream's plan are."""


@dataclass(frozen=True)
class Upstream:
    title: str
    """How a sentence names it: "the RPC node", "Jupiter"."""
    url: str = field(repr=False)
    requests_per_second: float = 0
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    name: str = field(default="", compare=False)
    """Its name in the configuration, for budgets and metrics."""


@dataclass(frozen=True)
class Request:
    upstream: Upstream
    path: str = ""
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    body: str | None = None
    """JSON text to POST; None makes it a GET."""
    cost: int = 1
    """In the upstream's credits."""


@dataclass(frozen=True)
class Reply:
    upstream: Upstream
    status: int
    headers: httpx.Headers = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def is_large(self) -> bool:
        return len(self.body) > _LARGE_REPLY_BYTES

    def json(self) -> Any:
        # Only while it is in a hook does the parser let other threads run.
        hook = (lambda parsed: parsed) if self.is_large else None
        return json.loads(self.body, parse_float=Decimal, object_hook=hook)

    def raise_for_status(self) -> None:
        title = self.upstream.title
        if self.status == 429:
            raise UpstreamError(f"{title} is limiting requests", retry_in=self._retry_after())
        if self.status >= 500:
            raise UpstreamError(f"{title} is failing", retry_in=self._retry_after())
        if self.status in (401, 402, 403):
            raise UpstreamError(
                f"{title} refused access", "The operator should check its key and plan."
            )
        if self.status >= 300:
            raise UpstreamError(f"{title} refused the request")

    def _retry_after(self) -> float:
        """It is given in seconds or as a date, which counts from the upstream's own clock."""
        wait = self.headers.get("retry-after", "")
        with suppress(ValueError, OverflowError):
            if wait.isdecimal():
                return int(wait)
            if until := parsedate_tz(wait):
                sent = parsedate_tz(self.headers.get("date", ""))
                return max(0, mktime_tz(until) - (mktime_tz(sent) if sent else time.time()))
        return 0


class Transport:
    def __init__(
        self, http: httpx.AsyncBaseTransport | None = None, meter: Meter | None = None
    ) -> None:
        self.meter = meter or Meter()
        self.budgets: dict[str, Callable[[int], bool]] = {}
        """By upstream's name: takes the credits of one request, or says that none are left."""
        self.ailing_until: dict[Upstream, float] = {}
        """Those that failed lately, and are asked last where there is a choice."""
        self._pauses: dict[Upstream, tuple[float, str]] = {}
        """Until when each has asked to be left alone, and the cause."""
        self._connections = Connections(http)
        self._limiters: dict[Upstream, AsyncLimiter] = {}
        self._caches: dict[float, Callable[..., Awaitable[Any]]] = {}

    async def fetch(
        self, request: Request, parse: Callable[[Reply], T], *, cache_seconds: float = 0
    ) -> T:
        """`parse` sees every status, since error bodies carry meaning, and raises UpstreamError
        or lets a shape error escape. It may run in a thread. Only parsed values are cached, keyed
        by request and `parse`, and concurrent callers of a cached request share one flight."""
        if cache_seconds and cache_seconds not in self._caches:
            self._caches[cache_seconds] = alru_cache(maxsize=1024, ttl=cache_seconds)(self._fetch)
        with watched():
            parsed: T = await self._caches.get(cache_seconds, self._fetch)(request, parse)
        return parsed

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _fetch(self, request: Request, parse: Callable[[Reply], T]) -> T:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            reraise=True,
        )
        return await retrying(self._attempt, request, parse)

    async def _attempt(self, request: Request, parse: Callable[[Reply], T]) -> T:
        title = request.upstream.title
        await self._wait_for_turn(request.upstream)
        self._charge(request)
        started, ok = now(), False
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                reply = await self._send(request)
            parsed = await asyncio.to_thread(parse, reply) if reply.is_large else parse(reply)
            ok = True
            return parsed
        except UpstreamError as error:
            if error.retry_in:
                pause = min(error.retry_in, _LONGEST_PAUSE_SECONDS)
                self._pauses[request.upstream] = now() + pause, error.unread.cause
            raise
        except TimeoutError:
            failure = UpstreamError(f"{title} did not answer in time")
        except (httpx.HTTPError, httpx.InvalidURL):
            failure = UpstreamError(f"{title} could not be reached", retry_in=0)
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            failure = misshapen(title)
        finally:
            self.meter.upstream_answered(request.upstream.name, now() - started, ok=ok)
        # Raised out here so that the original, which holds the URL, is not chained to it.
        raise failure

    def _charge(self, request: Request) -> None:
        upstream = request.upstream
        take = self.budgets.get(upstream.name)
        if take and not take(request.cost):
            raise SpentError(
                f"today's budget for {upstream.title} is spent",
                "Try again tomorrow, or ask the operator to raise it.",
            )
        self.meter.credits_spent(upstream.name, request.cost)

    async def _wait_for_turn(self, upstream: Upstream) -> None:
        until, cause = self._pauses.get(upstream, (0, ""))
        if (wait := until - now()) > _LONGEST_WAIT_SECONDS:
            raise UpstreamError(cause, retry_in=wait)
        if wait > 0:
            await asyncio.sleep(wait)
        if rate := upstream.requests_per_second:
            if upstream not in self._limiters:
                burst = max(rate, 4)
                self._limiters[upstream] = AsyncLimiter(burst, burst / rate)
            await self._limiters[upstream].acquire()

    async def _send(self, request: Request) -> Reply:
        upstream = request.upstream
        url = httpx.URL(upstream.url)
        if request.path:
            url = url.copy_with(path=url.path.rstrip("/") + request.path)
        if request.query:
            url = url.copy_merge_params(request.query)
        method = "GET" if request.body is None else "POST"
        body = bytearray()
        async with (
            self._connections.to(url) as client,
            client.stream(method, url, content=request.body, headers=upstream.headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise UpstreamError(f"{upstream.title} sent too large an answer")
        return Reply(upstream, response.status_code, response.headers, bytes(body))


def misshapen(title: str) -> UpstreamError:
    count_setback()
    return UpstreamError(f"{title} sent an answer that Tick cannot read")


def _worth_retrying(error: BaseException) -> bool:
    retry_in = error.retry_in if isinstance(error, UpstreamError) else None
    return retry_in is not None and retry_in <= _LONGEST_WAIT_SECONDS


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_in if isinstance(error, UpstreamError) else None
    return max(asked or 0, _BACKOFF(state))
